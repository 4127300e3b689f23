#pragma once

#include <functional>
#include <mutex>

#include "engine/base/time.h"

namespace gitkv {

/// How long a caller will wait. Everything that can block on the network or on another process takes one.
class Patience {
 public:
  /// How often a blocked operation looks at its patience.
  static constexpr std::chrono::milliseconds kCheckInterval{50};

  /// No deadline. Transports still give up on a server that stays silent.
  Patience() = default;
  explicit Patience(Duration limit) : deadline_(now() + limit) {}
  explicit Patience(std::function<bool()> cancelled) : cancelled_(std::move(cancelled)) {}

  /// The same patience, but ending within `limit`.
  [[nodiscard]] Patience within(Duration limit) const;

  [[nodiscard]] bool exhausted() const;
  /// Throws Fault::interrupted once cancelled, and Fault::timed_out past the deadline.
  void check() const;
  /// Sleeps for `duration`, or until the patience is exhausted.
  void sleep(Duration duration) const;
  /// Asks `ready`, ever less often, until it says yes or the patience is exhausted; returns its last answer. `lock`,
  /// if given, is released in between. This also serves in place of a condition variable's timed wait, which never ends
  /// under libfaketime.
  bool await(const std::function<bool()>& ready, std::unique_lock<std::mutex>* lock = nullptr) const;

 private:
  Instant deadline_ = Instant::max();
  std::function<bool()> cancelled_;
};

}  // namespace gitkv
