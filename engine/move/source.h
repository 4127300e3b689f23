#pragma once

#include "engine/move/depot.h"
#include "engine/move/snapshot.h"
#include "engine/parts.h"

namespace gitkv::move {

/// The store that is being moved. It shares its local state with the Store that it is made from.
struct Source {
  Source(const Store& store, const Observer& watching);

  /// The refs as they are now, with all that they reach in the depot.
  Snapshot fetch(const Patience& patience);
  /// Those of another repository's `refs` that point to something which the store isn't known to have had.
  git::Refs strangers_among(git::Refs refs, const Snapshot& snapshot, const Patience& patience);

  const Observer& observer;
  Parts parts;
  Depot depot;
};

}  // namespace gitkv::move
