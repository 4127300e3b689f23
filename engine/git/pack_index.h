#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/git/pack_file.h"

namespace gitkv::git {

/// Looks up objects in the `.idx` file beside a repository's pack. It is quickest when asked in the order of the ids.
class PackIndex {
 public:
  /// Throws unless it is of version 2.
  explicit PackIndex(const Path& path);

  /// About how many objects an index lists, by the size of its file.
  static uint64_t estimate_count(const Path& path);

  std::optional<uint64_t> find(ObjectId id);

 private:
  [[nodiscard]] uint64_t object_count() const { return count_through(0xff); }
  /// How many ids start with this byte or a lower one.
  [[nodiscard]] uint64_t count_through(int first_byte) const;

  File file_;
  std::string fanout_;
  /// The ids that start with `loaded_byte_`.
  std::vector<ObjectId> loaded_;
  int loaded_byte_ = -1;
};

/// The `.idx` file of `pack`, whose `objects` are in the order of their offsets.
std::string encode_pack_index(std::string_view pack, const std::vector<Placement>& objects);

}  // namespace gitkv::git
