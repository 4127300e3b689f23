#pragma once

#include "engine/base/patience.h"
#include "engine/git/address.h"
#include "engine/local/notes.h"

namespace gitkv::publish {

/// How hard a host may be pressed.
struct HostLimits {
  static HostLimits of(const Address& address);

  /// The most that are worth trying in one push; fewer are sent once the host refuses.
  [[nodiscard]] size_t changes_per_push(const log::Head& head) const {
    return head.is_packed() ? 50'000 : refs_per_push;
  }

  size_t refs_per_push = 0;
  /// The mean time between pushes, over more than a few.
  Duration push_interval{};
  /// The default for how often a mount asks what has changed.
  Duration max_age{};
};

/// Spaces out the pushes of all the processes on a state directory. Use it under the publisher's lock.
class Pacer {
 public:
  Pacer(local::Notes& notes, Duration interval) : notes_(notes), interval_(interval) {}

  /// How long after `time` the next push must wait.
  Duration delay(Time time);
  void count_push(Time time);

 private:
  Time paid_until(Time time);

  local::Notes& notes_;
  Duration interval_;
};

/// Finds how many changes a host takes in one push: it halves on a refusal and doubles after successes, ever more
/// reluctantly if doubling keeps failing.
class BatchSizer {
 public:
  explicit BatchSizer(size_t most) : most_(most), size_(most) {}

  [[nodiscard]] size_t size() const { return size_; }
  /// Starts afresh if the limit is another than before.
  void set_most(size_t most) {
    if (most != most_) *this = BatchSizer(most);
  }
  void accepted(size_t changes);
  void refused(size_t changes);

 private:
  size_t most_;
  size_t size_;
  size_t successes_ = 0;
  size_t successes_to_grow_ = 1;
  bool just_grew_ = false;
};

}  // namespace gitkv::publish
