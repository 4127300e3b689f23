#pragma once

#include "engine/read/log_follower.h"
#include "engine/sources/roster.h"

namespace gitkv::sources {

/// Asks all the sources that can tell what the newest state is. Safe for many threads.
///
/// Only the repository itself moves the index. While it is out of reach, the newest state that a cache holds becomes
/// a StaleView, and these methods still throw the repository's failure: a caller that needs the truth never has less.
class Lookout {
 public:
  Lookout(local::State& state, Roster& roster, read::LogFollower& follower)
      : state_(state), roster_(roster), follower_(follower) {}

  /// Catches up with the log. Of the refs that it returns, only the log's own can be relied on.
  read::Seen refresh(const Patience& patience);
  /// The log's commit, for a machine that has never read it; zeros if there is no log.
  ObjectId find_log(const Patience& patience);

 private:
  struct Answers;

  /// Runs `exchange`, which lists the log's refs by the function that it is given.
  void with_caches_behind(const std::function<void(const read::RefLister&)>& exchange, const Patience& patience);
  git::Refs race(const Lineup& lineup, ObjectId known, const std::shared_ptr<Answers>& answers,
                 const Patience& patience);
  void show_newest(const Lineup& lineup, Answers& answers, const Patience& patience);

  local::State& state_;
  Roster& roster_;
  read::LogFollower& follower_;
};

}  // namespace gitkv::sources
