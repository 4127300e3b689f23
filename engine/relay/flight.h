#pragma once

#include <optional>
#include <vector>

#include "engine/local/outbox.h"
#include "engine/relay/strategy.h"

namespace gitkv::relay {

/// The batches that the processes on a state directory have sent, and seen no receipts for. It only saves sending
/// again: nothing is lost if it is.
struct Flight {
  /// What is still under way by `strategy`, now that the outbox starts at `first`.
  static Flight load(local::Notes& notes, Strategy strategy, local::ChangeId first);
  void save(local::Notes& notes) const;

  /// The last change that is under way; 0 if none is.
  [[nodiscard]] local::ChangeId through() const { return ends.empty() ? 0 : ends.back(); }
  /// Each time that it is in vain, the wait is twice as long.
  [[nodiscard]] bool is_overdue(Duration resend_after) const;
  /// Forgets what was sent, so that it goes again.
  void restart();

  Strategy strategy = Strategy::direct;
  /// The first change in the outbox, and since when it has waited.
  local::ChangeId first = 0;
  Time since;
  int resends = 0;
  WriteId last_write;
  /// The last change of each batch.
  std::vector<local::ChangeId> ends;
};

}  // namespace gitkv::relay
