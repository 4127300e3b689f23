#include "engine/local/snapshot.h"

#include <utility>

#include <algorithm>
#include "engine/base/signals.h"

namespace gitkv::local {

using namespace std::chrono_literals;

void Snapshot::enter() {
  constexpr int kStreakToKeep = 16;
  if (open_queries_ == 0) {
    const std::optional<uint64_t> version = counter_.settled();
    if (std::exchange(taken_at_, version) != version) release();
    const Instant time = now();
    streak_ = time - std::exchange(last_query_, time) < 1ms ? std::min(streak_ + 1, kStreakToKeep) : 0;
    if (version && !is_kept_ && streak_ == kStreakToKeep) keep();
    user_ = std::this_thread::get_id();
  }
  ++open_queries_;
}

void Snapshot::leave() {
  if (--open_queries_ == 0) user_ = std::thread::id();
}

void Snapshot::release() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock && open_queries_ == 0 && std::exchange(is_kept_, false)) run_("ROLLBACK");
}

std::optional<uint64_t> Snapshot::version() const {
  const std::optional<uint64_t> latest = counter_.settled();
  return user_ != std::this_thread::get_id() || latest == taken_at_ ? latest : std::nullopt;
}

void Snapshot::keep() {
  if (!thread_.joinable()) {
    const SignalsBlocked blocked;
    thread_ = std::jthread([this](const std::stop_token& stop) { release_when_due(stop); });
  }
  run_("BEGIN");
  is_kept_ = true;
  was_kept_.notify_one();
}

void Snapshot::release_when_due(const std::stop_token& stop) {
  for (std::unique_lock lock(mutex_); was_kept_.wait(lock, stop, [&] { return is_kept_; }); release()) {
    lock.unlock();
    std::this_thread::sleep_for(3ms);
    lock.lock();
  }
}

}  // namespace gitkv::local
