#pragma once

#include <optional>
#include <string>

#include "engine/local/database.h"
#include "engine/local/recent.h"
#include "engine/log/head.h"

namespace gitkv::local {

/// Small named facts that the processes on one state directory share.
class Notes {
 public:
  explicit Notes(Database& database) : database_(database) {}

  std::optional<std::string> get(std::string_view name);
  /// Nothing removes the note. Setting what is already there writes nothing.
  void set(std::string_view name, const std::optional<std::string>& text);

  /// 0 if missing.
  int64_t number(std::string_view name);
  void set_number(std::string_view name, int64_t number) { set(name, std::to_string(number)); }

  std::optional<log::Position> position(std::string_view name);
  void set_position(std::string_view name, const log::Position& position);

 private:
  Database& database_;
  Recent<std::string, std::optional<std::string>> texts_{database_};
  Recent<std::string, std::optional<log::Position>> positions_{database_};
};

}  // namespace gitkv::local
