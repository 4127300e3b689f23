#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/git/object.h"

namespace gitkv {

/// A key's permanent name: the id of its key commit. Ordered by those bytes, not by its text.
struct Uuid {
  static constexpr size_t kTextSize = 27;

  static std::optional<Uuid> parse(std::string_view text);
  /// Whether a user who typed `name` meant a UUID: 27 base64url characters, in mixed case.
  static bool is_resembled_by(std::string_view name);

  /// Unpadded base64url. One in 64 starts with a dash.
  [[nodiscard]] std::string text() const;

  auto operator<=>(const Uuid&) const = default;

  ObjectId key_commit;
};

}  // namespace gitkv

template <>
struct std::hash<gitkv::Uuid> {
  size_t operator()(const gitkv::Uuid& uuid) const noexcept {
    return std::hash<std::string_view>()(uuid.key_commit.bytes());
  }
};
