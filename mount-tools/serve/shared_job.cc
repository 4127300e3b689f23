#include "mount-tools/serve/shared_job.h"

namespace gitkv::serve {

using namespace std::chrono_literals;

void SharedJob::await_run_after(Instant since, const Patience& patience) {
  std::unique_lock turn(running_, std::defer_lock);
  const auto is_done = [&] { return last_good_start_.load() > since; };
  if (!patience.await([&] { return is_done() || turn.try_lock(); })) patience.check();
  if (is_done()) return;
  const Instant start = now();
  if (failure_ && failure_->start > since && start < failure_->stands_until) throw Error(failure_->error);
  try {
    job_(patience);
  } catch (const Error& error) {
    // The others may have more time.
    if (!patience.exhausted()) failure_ = {error, start, now() + 1s};
    throw;
  }
  last_good_start_ = start;
}

}  // namespace gitkv::serve
