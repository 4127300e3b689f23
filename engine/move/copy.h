#pragma once

#include "engine/move/observer.h"
#include "engine/store.h"

namespace gitkv::move {

struct Copied {
  Revision revision;
  uint64_t records = 0;
  uint64_t refs = 0;
  /// By this run.
  uint64_t pushes = 0;
  uint64_t bytes_sent = 0;
};

/// Throws Fault::invalid if the two are the same, or if one host would be sent the other's token. Ask before either is
/// contacted.
void require_copyable(const Address& store, const Address& destination);

/// Copies the store's repository as of one revision, with its history and its other branches, to an empty repository,
/// or goes on with a copy that was cut short. A local one is made if it is missing. It only reads the store, needs no
/// password, and sends nothing that no ref reaches.
Copied copy(Store& store, const Address& destination, const Observer& observer, const Patience& patience);

}  // namespace gitkv::move
