#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

#include "engine/base/error.h"
#include "engine/base/patience.h"

namespace gitkv::serve {

/// A job that many threads need done, such as a push, of which one run serves all who asked before it began.
class SharedJob {
 public:
  explicit SharedJob(std::function<void(const Patience&)> job) : job_(std::move(job)) {}

  /// Returns once a run that began after `since` has succeeded. A failure is shared too, for a moment, so that a host
  /// in trouble isn't asked once for every request.
  void await_run_after(Instant since, const Patience& patience);

 private:
  struct Failure {
    Error error;
    Instant start;
    Instant stands_until;
  };

  std::function<void(const Patience&)> job_;
  std::atomic<Instant> last_good_start_ = Instant::min();
  /// Held for a run, and guards the failure.
  std::mutex running_;
  std::optional<Failure> failure_;
};

}  // namespace gitkv::serve
