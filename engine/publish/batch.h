#pragma once

#include <optional>
#include <vector>

#include "engine/local/outbox.h"

namespace gitkv::publish {

/// How long a write waits in the background, so that what follows it can cancel it or share its push.
constexpr std::chrono::milliseconds kLinger{300};

struct BatchLimit {
  size_t changes = 1;
  uint64_t bytes = 32 << 20;
  /// Not where a write may be refused for its plaintext: those that were folded into it would be lost.
  bool folds = true;
};

/// The writes for one push.
struct Batch {
  std::vector<Write> writes;
  size_t changes = 0;  ///< Before folding.
  local::ChangeId last_change = 0;
  /// It is a single write that the host has rejected before.
  bool is_retry = false;
  /// A copy may still be on its way to another publisher, which only a receipt in the log will keep from applying it.
  bool was_sent = false;
};

/// Takes a batch from the start of `queue`: whole writes within `limit`, but at least one.
///
/// With a time in `lingering_at`, it stops at the first write that hasn't lingered long enough by then, and may be
/// empty. Changes to one key within a second are folded into one; a write that loses all its changes that way stays,
/// for its receipt.
Batch take_batch(std::vector<local::Queued> queue, BatchLimit limit, std::optional<Time> lingering_at);

}  // namespace gitkv::publish
