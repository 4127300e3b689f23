#include "engine/record/uuid.h"

#include <algorithm>

#include "engine/base/text.h"

namespace gitkv {

std::optional<Uuid> Uuid::parse(std::string_view text) {
  if (text.size() != kTextSize) return std::nullopt;
  const std::optional<ObjectId> id = ObjectId::from_bytes(from_base64url(text).value_or(""));
  if (!id) return std::nullopt;
  return Uuid{*id};
}

bool Uuid::is_resembled_by(std::string_view name) {
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto is_allowed = [&](char c) {
    return is_upper(c) || is_lower(c) || (c >= '0' && c <= '9') || c == '-' || c == '_';
  };
  return name.size() == kTextSize && std::ranges::all_of(name, is_allowed) && std::ranges::any_of(name, is_upper) &&
         std::ranges::any_of(name, is_lower);
}

std::string Uuid::text() const { return to_base64url(key_commit.bytes()); }

}  // namespace gitkv
