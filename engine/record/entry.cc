#include "engine/record/entry.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv {
namespace {

constexpr std::array<std::string_view, 6> kKindNames{"deleted",   "file",       "symlink",
                                                     "directory", "lost-write", "lost-delete"};

}  // namespace

Value Value::of(std::string_view bytes) {
  if (bytes.size() > kStoredBytesMax) check_value_size(bytes.size());
  return {git::hash_object(git::ObjectType::blob, bytes), bytes.size()};
}

void check_value_size(uint64_t size) {
  if (size <= kValueBytesMax) return;
  throw Error(Fault::too_large, fmt::format("a value can have at most {} MiB; split it", kValueBytesMax >> 20));
}

bool is_storable_xattr(std::string_view name) {
  return name.starts_with("user.") && !name.starts_with(kOurXattrPrefix) && name.size() <= kNameBytesMax &&
         is_utf8(name) && !contains(name, {"\0", 1});
}

void check_xattr_size(const Xattrs& xattrs) {
  size_t bytes = 0;
  for (const auto& [name, value] : xattrs) bytes += name.size() + value.size();
  if (bytes <= kXattrBytesMax) return;
  throw Error(Fault::no_space, fmt::format("a key's xattrs can take at most {} KiB together", kXattrBytesMax >> 10));
}

std::string_view kind_name(Kind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

std::optional<Kind> parse_kind(std::string_view name) {
  const auto* found = std::ranges::find(kKindNames, name);
  if (found == kKindNames.end()) return std::nullopt;
  return static_cast<Kind>(found - kKindNames.begin());
}

}  // namespace gitkv
