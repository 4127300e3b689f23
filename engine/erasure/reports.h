#pragma once

#include <vector>

#include "engine/record/entry.h"

namespace gitkv {

struct Collected {
  /// The day that it took for today.
  ExpiryDay day;
  uint64_t expired_records = 0;
  /// Those that the retention no longer keeps.
  uint64_t old_versions = 0;
};

struct Purged {
  uint64_t versions = 0;
  /// The keys that have, now or in their history, a value that was to be erased. It stays for them.
  std::vector<Key> sharing;
  /// Whether the objects are gone from the disk too. A host keeps unreachable ones for as long as it likes.
  bool pruned = false;
};

}  // namespace gitkv
