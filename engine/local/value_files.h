#pragma once

#include <optional>
#include <string>

#include <vector>
#include "engine/base/file.h"
#include "engine/record/entry.h"

namespace gitkv::local {

/// The cache's large values, a file each: the database would write them twice, a page at a time. Its rows say which of
/// the files count, so write and remove only in a transaction.
class ValueFiles {
 public:
  static bool suits(const Value& value) { return value.size >= 4 << 20; }

  explicit ValueFiles(Path directory) : directory_(std::move(directory)) {}

  /// Nothing if it is missing or has another size.
  [[nodiscard]] std::optional<std::string> read(const Value& value) const;
  /// Replaces the file in one step.
  void write(const Value& value, std::string_view bytes, bool durably) const;
  [[nodiscard]] bool is_empty() const;
  /// Each is named for its blob, but for what a crash has left.
  [[nodiscard]] std::vector<Path> list() const;
  static void remove(const Path& file);

 private:
  Path directory_;
};

}  // namespace gitkv::local
