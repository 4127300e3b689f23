#pragma once

#include <string>
#include <string_view>

#include "engine/record/entry.h"

namespace gitkv::tools {

/// These throw if standard output can't take it.
void print(std::string_view bytes);
void flush_output();
/// One line on standard error.
void warn(std::string_view message);

/// "1 record", "2 records".
std::string counted(uint64_t count, std::string_view noun);

/// Builds one line of JSON.
class JsonLine {
 public:
  JsonLine& text(std::string_view name, std::string_view value);
  JsonLine& number(std::string_view name, int64_t value);
  /// `json` must be valid.
  JsonLine& raw(std::string_view name, std::string_view json);
  /// As text if they are UTF-8, and otherwise in base64, under the name followed by `_base64`.
  JsonLine& bytes(std::string_view name, std::string_view value);
  /// The members "key" and "uuid".
  JsonLine& key(const Key& key);

  [[nodiscard]] std::string object() const { return "{" + members_ + "}"; }
  /// With escapes for the control characters that JSON allows, and that a terminal would obey.
  void print() const;

 private:
  std::string members_;
};

}  // namespace gitkv::tools
