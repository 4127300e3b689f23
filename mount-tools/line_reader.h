#pragma once

#include <optional>
#include <string>

#include "engine/base/file.h"

namespace gitkv::tools {

/// Reads a file a line at a time, holding little more than one.
class LineReader {
 public:
  LineReader(File file, size_t line_bytes_max) : file_(std::move(file)), line_bytes_max_(line_bytes_max) {}

  /// The next line, good until the next call, without its newline or a byte order mark; nothing at the end.
  std::optional<std::string_view> next();
  /// Of the last line asked for, from 1.
  [[nodiscard]] size_t number() const { return number_; }

 private:
  File file_;
  size_t line_bytes_max_;
  std::string buffer_;
  size_t start_ = 0;
  size_t number_ = 0;
};

}  // namespace gitkv::tools
