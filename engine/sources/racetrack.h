#pragma once

#include <list>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "engine/base/error.h"
#include "engine/base/patience.h"
#include "engine/sources/read_mode.h"

namespace gitkv::sources {

/// One way to an answer. It may outlive its race, so it must own all that it touches.
struct Runner {
  /// Returns whether its answer ends the race.
  std::function<bool(const Patience&)> run;
  /// How long it runs before the next one joins in; this may grow as it makes progress. No time, if missing.
  std::function<Duration()> head_start;
};

struct RaceResult {
  std::optional<size_t> winner;
  /// By runner, of those that have thrown so far.
  std::vector<std::optional<Error>> failures;
};

/// Runs races, each runner on a thread of its own. Safe for many threads.
class Racetrack {
 public:
  enum class Losers { finish, give_up };

  explicit Racetrack(ReadMode mode) : mode_(mode) {}
  Racetrack(const Racetrack&) = delete;
  Racetrack& operator=(const Racetrack&) = delete;
  /// Interrupts the losers that are still running, and waits for them.
  ~Racetrack();

  /// Starts the runners in order, and returns as soon as one has won or all have ended. Throws if the patience runs
  /// out. A lone runner needs no thread. In ReadMode::race the losers always finish, which fills the caches.
  RaceResult race(std::vector<Runner> runners, Losers losers, const Patience& patience);

 private:
  struct Heat;
  struct Lane {
    std::shared_ptr<Heat> heat;
    size_t number = 0;
    std::jthread thread;
  };

  void start(const std::shared_ptr<Heat>& heat, size_t number);

  const ReadMode mode_;
  std::mutex mutex_;
  std::list<Lane> lanes_;
};

}  // namespace gitkv::sources
