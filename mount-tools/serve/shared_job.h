#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "engine/base/patience.h"

namespace gitkv::serve {

/// A job that many threads need done, such as a push, of which one run serves all who asked before it began.
class SharedJob {
 public:
  explicit SharedJob(std::function<void(const Patience&)> job) : job_(std::move(job)) {}

  /// Returns once a run that began after `since` has succeeded. Throws if the caller's own run fails.
  void await_run_after(Instant since, const Patience& patience) {
    std::unique_lock turn(running_, std::defer_lock);
    const auto is_done = [&] { return last_good_start_.load() > since; };
    if (!patience.await([&] { return is_done() || turn.try_lock(); })) patience.check();
    if (is_done()) return;
    const Instant start = now();
    job_(patience);
    last_good_start_ = start;
  }

 private:
  std::function<void(const Patience&)> job_;
  std::mutex running_;
  std::atomic<Instant> last_good_start_ = Instant::min();
};

}  // namespace gitkv::serve
