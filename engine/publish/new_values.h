#pragma once

#include <span>
#include <vector>

#include "engine/git/pack_writer.h"
#include "engine/publish/index_state.h"

namespace gitkv::publish {

/// A value that a revision brings to the repository.
struct NewValue {
  const Entry* entry;
  /// Its key's value before, if it is worth trying to send only the difference.
  std::optional<Value> base;
};

/// In the order of the entries, each once, and less those that are only moved from one key to another.
std::vector<NewValue> new_values(const log::Applied& applied);
/// Packs those whose bytes are here, and returns the others.
std::vector<Value> pack_values(std::span<const NewValue> values, bool as_deltas, IndexState& index,
                               git::PackWriter& pack);

}  // namespace gitkv::publish
