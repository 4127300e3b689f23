#pragma once

#include <deque>

#include "engine/record/entry.h"

namespace gitkv::fs {

/// The records that were lately renamed away. An editor saves by doing that and creating the name again, and the new
/// file should then expire as the old one did.
class Departures {
 public:
  void note(const Entry& entry);
  /// What the key had when it was renamed away, once.
  std::optional<Entry> take(const Uuid& uuid);

 private:
  struct Departure {
    Entry entry;
    Instant at;
  };

  std::deque<Departure> recent_;
};

}  // namespace gitkv::fs
