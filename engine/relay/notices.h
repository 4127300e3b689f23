#pragma once

#include <mutex>

#include "engine/local/index.h"
#include "engine/relay/redis.h"

namespace gitkv::relay {

// With $GITKV_REDIS_URL set, whoever pushes a revision says so on a topic, and others look at once instead of at their
// next poll. A notice is only a hint: nothing is read from it, and nothing depends on it, so none of this throws for
// a failure of Redis.

/// Safe for many threads.
class Announcer {
 public:
  void announce(const log::Head& head);

 private:
  std::mutex mutex_;
  std::optional<Redis> redis_;
  Instant resting_until_;
};

/// For one thread.
class NoticeListener {
 public:
  explicit NoticeListener(local::Index& index) : index_(index) {}

  /// Waits for `wait`, or until there may be a new revision or the patience is exhausted.
  void rest(Duration wait, const Patience& patience);

 private:
  local::Index& index_;
  std::optional<Subscription> subscription_;
  Instant resting_until_;
};

}  // namespace gitkv::relay
