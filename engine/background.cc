#include "engine/background.h"
#include <algorithm>
#include <utility>

namespace gitkv {

using namespace std::chrono_literals;

Background::Background(Parts& parts, Store::Upkeep upkeep)
    : parts_(parts),
      upkeep_(std::move(upkeep)),
      max_age_(
          std::max<Duration>(upkeep_.max_age.value_or(publish::HostLimits::of(parts.remote.address()).max_age), 50ms)),
      presence_(parts.state.directory.announce(parts.state.writer)) {
  parts_.state.directory.sweep();
  parts_.state.cache.note_unpinned(parts_.state.cache.bytes_max());  // The limit may be lower than it was.
  const auto start = [this](Job job, Backoff backoff) {
    threads_.emplace_back(&Background::repeat, this, job, backoff);
  };
  const Duration longest = 4 * publish::HostLimits::of(parts.remote.address()).max_age;
  start(&Background::poll, {max_age_, longest});
  start(&Background::scan, {1s, 1min});
  start(&Background::tend_cache, {1s, longest});
  if (parts.read_only) return;
  start(&Background::tend_drafts, {100ms, 1s});
  start(&Background::publish, {100ms, longest});
  start(&Background::collect_daily, {10s, 1h});
}

Background::~Background() { stop_.raise(); }

void Background::repeat(Job job, Backoff backoff) {
  while (!stop_.is_raised()) {
    try {
      stop_.rest((this->*job)(stop_.patience()));
      backoff.reset();
    } catch (const std::exception& failure) {
      if (!stop_.is_raised()) report(failure.what());
      stop_.rest(backoff.next());
    }
  }
}

void Background::report(const std::string& failure) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(last_reported_, failure) != failure && upkeep_.report) upkeep_.report(failure);
}

Duration Background::poll(const Patience& patience) {
  const Instant start = now();
  parts_.refresh(patience);
  // A change that just missed this look is then seen within max_age, fetching it included.
  const Duration took = now() - start;
  const Duration pause = std::max(max_age_ * 9 / 10 - took, std::min(took, max_age_));
  if (!upkeep_.listens || !relay::RedisAddress::is_set()) return pause;
  notices_.rest(pause, patience);
  return {};
}

Duration Background::publish(const Patience& patience) {
  if (now() >= next_retry_) {
    parts_.state.outbox.retry_rejected();
    next_retry_ = now() + retry_backoff_.next();
  }
  if (awaits_end_of_burst()) return publish::kLinger / 3;
  const local::ChangeId first = parts_.state.outbox.first();
  parts_.send_due(patience);
  // After a push, a steady stream of writes gets time to make a batch.
  return parts_.state.outbox.first() == first ? publish::kLinger / 3 : publish::kLinger;
}

bool Background::awaits_end_of_burst() {
  // A push takes as long as hundreds of writes, and would slow those that are still to come.
  constexpr local::ChangeId kBurstMin = 100;
  constexpr Duration kWaitMax = 1s;
  const local::ChangeId last = parts_.state.outbox.last();
  const bool is_burst =
      last - std::exchange(last_queued_, std::max(last, parts_.state.outbox.sent_through())) >= kBurstMin;
  if (is_burst && now() < last_sending_ + kWaitMax) return true;
  last_sending_ = now();
  return false;
}

Duration Background::tend_drafts(const Patience& /*patience*/) {
  parts_.state.drafts.tidy();
  parts_.state.drafts.recover();
  return 200ms;
}

Duration Background::scan(const Patience& patience) {
  parts_.scan_refs(patience);
  return 5min;
}

Duration Background::collect_daily(const Patience& patience) {
  constexpr std::string_view kNote = "collected on";
  if (parts_.sender.strategy() != relay::Strategy::direct) return 10min;  // Its publisher does.
  local::State& state = parts_.state;
  const ExpiryDay today = ExpiryDay::of(wall_time());
  if (state.notes.number(kNote) != today.number && state.outbox.first() == 0) {
    parts_.refresh(patience);
    // By the host's clock the day may not have begun yet, and then there is more to do later.
    const Collected collected = parts_.collector.collect(false, patience);
    if (collected.day < today) return 10min;
    state.notes.set_number(kNote, today.number);
  }
  return 2s;
}

Duration Background::tend_cache(const Patience& patience) {
  local::State& state = parts_.state;
  state.cache.trim();

  state.scrub_if_due();
  const std::optional<log::Position> position = state.index.position();
  if (!position || position->head.totals.bytes > std::min(upkeep_.prefetch_bytes, state.cache.bytes_max())) {
    prefetched_ = {};
  } else if (upkeep_.prefetch_bytes > 0) {
    parts_.prefetch(prefetched_, patience);
  }
  return 250ms;
}

}  // namespace gitkv
