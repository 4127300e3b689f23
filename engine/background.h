#pragma once

#include <thread>

#include "engine/base/backoff.h"
#include "engine/base/stop_signal.h"
#include "engine/parts.h"

namespace gitkv {

/// A store's upkeep. Each job has a thread, so that a stalled push delays neither polling nor prefetching.
class Background {
 public:
  Background(Parts& parts, Store::Upkeep upkeep);
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background();

 private:
  /// Does some work, and returns how long to rest.
  using Job = Duration (Background::*)(const Patience&);

  void repeat(Job job, Backoff backoff);
  void report(const std::string& failure);

  Duration poll(const Patience& patience);
  Duration publish(const Patience& patience);
  bool awaits_end_of_burst();
  Duration tend_drafts(const Patience& patience);
  Duration scan(const Patience& patience);
  Duration collect_daily(const Patience& patience);
  Duration tend_cache(const Patience& patience);

  Parts& parts_;
  Store::Upkeep upkeep_;
  Duration max_age_;
  FileLock presence_;

  relay::NoticeListener notices_{parts_.state.index};
  local::ChangeId last_queued_ = 0;
  Instant last_sending_;
  Instant next_retry_ = now();
  Backoff retry_backoff_{std::chrono::minutes(1), std::chrono::hours(1)};
  local::Index::ValueCursor prefetched_;

  std::mutex mutex_;
  std::string last_reported_;
  StopSignal stop_;
  std::vector<std::jthread> threads_;
};

}  // namespace gitkv
