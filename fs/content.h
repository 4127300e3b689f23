#pragma once

#include <optional>
#include <string>

#include "engine/base/text.h"

namespace gitkv::fs {

/// An open file's bytes: shared with the store until they are first changed.
class Content {
 public:
  Content() = default;
  explicit Content(Bytes stored) : stored_(std::move(stored)) {}
  static Content empty();

  [[nodiscard]] bool is_loaded() const { return own_ || stored_; }
  [[nodiscard]] std::string_view bytes() const { return own_ ? *own_ : *stored_; }

  /// These throw Fault::too_large, and change nothing, past the limit on a value.
  void write(uint64_t offset, std::string_view data);
  void resize(uint64_t size);

 private:
  std::string& own();

  Bytes stored_;
  std::optional<std::string> own_;
};

/// The lines of `newer` that `older` lacks, if `newer` is `older` with lines put in; they need not be at its end.
std::optional<std::string> added_lines(std::string_view older, std::string_view newer);

}  // namespace gitkv::fs
