#pragma once

#include <optional>
#include <string>

#include "engine/git/remote.h"
#include "engine/record/entry.h"

namespace gitkv {

std::string branch_name(const Uuid& uuid);
/// What the names of a record's expiry tags start with.
std::string tag_prefix(const Uuid& uuid);

/// The refs that stand for `entry`, built with `objects`: a branch, and a tag if it expires. None unless it is a
/// record.
git::Refs refs_of(const std::optional<Entry>& entry, git::ObjectBuilder& objects);
git::Refs refs_of(const std::optional<Entry>& entry);

/// What a ref's name says, if it is shaped like a record's.
struct RecordRef {
  static std::optional<RecordRef> parse(std::string_view name);

  Uuid uuid;
  std::optional<ExpiryDay> day;  ///< Set for a tag.
};

}  // namespace gitkv
