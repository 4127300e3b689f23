#pragma once

#include <vector>

#include "engine/local/outbox.h"

namespace gitkv::relay {

/// The batches that the processes on a state directory have sent, and seen no receipts for. It only saves sending
/// again: nothing is lost if it is.
struct Flight {
  /// What is still under way, now that the outbox starts at `first`.
  static Flight load(local::Notes& notes, local::ChangeId first);
  void save(local::Notes& notes) const;

  /// The last change that is under way; 0 if none is.
  [[nodiscard]] local::ChangeId through() const { return ends.empty() ? 0 : ends.back(); }
  /// Unless somebody is waiting, each time that sending was in vain makes the wait twice as long.
  [[nodiscard]] bool is_overdue(Duration resend_after, bool is_awaited) const;
  /// Forgets what was sent, so that it goes again.
  void restart();

  /// The first change in the outbox, and since when it has waited.
  local::ChangeId first = 0;
  Time since;
  int resends = 0;
  WriteId last_write;
  /// The last change of each batch.
  std::vector<local::ChangeId> ends;
};

}  // namespace gitkv::relay
