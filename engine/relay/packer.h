#pragma once

#include "engine/crypto/vault.h"
#include "engine/local/state.h"
#include "engine/relay/carrier.h"

namespace gitkv::relay {

/// The next batch from the outbox.
struct Packed {
  /// Each as `encode_write` gives it. There may be none.
  std::vector<std::string> writes;
  WriteId last_write;
  local::ChangeId last_change = 0;
  bool has_exact_write = false;
  /// The first write, if it is too large for any batch, and has never been sent.
  std::optional<WriteId> too_large;
};

/// Packs the writes that follow the change `after`, as many as the terms allow, and marks them as sent. With
/// `lingering`, it leaves those that are too new. Use it under the publisher's lock.
///
/// It folds nothing, because a write must be the same in every batch that has it. And a change goes only with the
/// queued changes before it on its key, so that none is applied on top of one that the host has rejected.
Packed pack_next(local::State& state, crypto::Vault& vault, const Terms& terms, local::ChangeId after, bool lingering);

}  // namespace gitkv::relay
