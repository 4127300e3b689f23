#pragma once

#include "engine/history.h"
#include "engine/read/log_follower.h"

namespace gitkv::read {

/// Answers questions about the past, reading as much of the log as they need. Safe for many threads and processes.
class HistoryLoader {
 public:
  HistoryLoader(local::State& state, git::Remote& remote, LogFollower& follower, crypto::Sealing& sealing)
      : state_(state), remote_(remote), follower_(follower), history_(state.database, sealing) {}

  /// The history, at least as far as the index goes.
  History current(const Patience& patience);
  /// Makes sure that the history reaches `revision`. Throws Fault::not_retained if it no longer starts that early.
  void cover(Revision revision, const Patience& patience);
  /// Throws Fault::invalid for the future, and Fault::not_retained for what `gc` has erased.
  Moment resolve(const When& when, const Patience& patience);

 private:
  log::Position tip();
  /// Whether the history can be used as it is, for the moments that `is_enough` says a head covers.
  bool covers(const std::function<bool(const log::Head&)>& is_enough);
  void load(const Patience& patience);
  Moment resolve(Time time, const Patience& patience);

  local::State& state_;
  git::Remote& remote_;
  LogFollower& follower_;
  History history_;
};

/// What to tell somebody who wants what came before `head.retained_from`.
Error not_retained(const log::Head& head);

}  // namespace gitkv::read
