#include "engine/base/patience.h"

#include <algorithm>
#include <thread>

#include "engine/base/error.h"

namespace gitkv {

Patience Patience::within(Duration limit) const {
  Patience shorter = *this;
  shorter.deadline_ = std::min(deadline_, now() + limit);
  return shorter;
}

bool Patience::exhausted() const { return now() >= deadline_ || (cancelled_ && cancelled_()); }

void Patience::check() const {
  if (cancelled_ && cancelled_()) throw Error(Fault::interrupted, "interrupted");
  if (now() >= deadline_) throw Error(Fault::timed_out, "the repository did not answer in time");
}

void Patience::sleep(Duration duration) const {
  const Instant end = std::min(now() + duration, deadline_);
  while (now() < end && !exhausted()) std::this_thread::sleep_until(std::min(end, now() + kCheckInterval));
}

bool Patience::await(const std::function<bool()>& ready, std::unique_lock<std::mutex>* lock) const {
  constexpr Duration kPauseMax = std::chrono::milliseconds(4);
  for (Duration pause = std::chrono::microseconds(50); !ready(); pause = std::min(pause * 2, kPauseMax)) {
    if (exhausted()) return false;
    if (lock != nullptr) lock->unlock();
    std::this_thread::sleep_for(pause);
    if (lock != nullptr) lock->lock();
  }
  return true;
}

}  // namespace gitkv
