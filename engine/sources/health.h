#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "engine/base/error.h"
#include "engine/local/notes.h"
#include "engine/status.h"

namespace gitkv::sources {

/// How often we let ourselves ask a source: `burst` requests at once, and then one each `interval`.
struct Quota {
  int burst = 1;
  Duration interval{};
};

/// How one source has been doing, and so whether to ask it and how long to wait for it. Safe for many threads.
class Health {
 public:
  enum class Standing {
    good,
    /// Its circuit breaker is open, or it has many requests unanswered. It is asked only after all the others.
    poor,
    /// It has asked for a pause, its quota is spent, or it has just failed slowly. It isn't asked.
    barred,
  };

  Health(std::string name, Quota quota) : quota_(quota), report_{.name = std::move(name)} {}

  [[nodiscard]] const std::string& name() const { return report_.name; }
  [[nodiscard]] Standing standing() const;
  /// How long a small request takes before it counts as late.
  [[nodiscard]] Duration lateness() const;
  [[nodiscard]] SourceHealth report() const;

  /// Runs `request`, which returns whether the source had what was wanted, and takes note of how it went. Throws
  /// instead if the source is barred. `is_typical` says that its duration tells what a small value's will be.
  bool attempt(bool is_typical, const std::function<bool()>& request);
  void count_win(uint64_t values);

  /// Takes up where the other processes on this machine have got to.
  void load(local::Notes& notes);
  /// Adds to their record what has happened here. Call it in a transaction.
  void save(local::Notes& notes);
  /// Polls that go well are no news, so an idle mount writes nothing.
  [[nodiscard]] bool is_saved() const;

 private:
  /// Times of day, so that they mean the same to another process.
  struct Rests {
    Time poor_until;
    Time barred_until;
  };

  void begin();
  void end(bool had_it, const std::optional<Duration>& took);
  void fail(const Error& error, Duration took);
  void strike();
  [[nodiscard]] bool is_out_of_quota() const;
  [[nodiscard]] Duration latency_at(double quantile) const;

  const Quota quota_;
  mutable std::mutex mutex_;
  SourceHealth report_;
  SourceHealth saved_;
  std::deque<Duration> latencies_;
  Rests rests_;
  /// Failures and misses since it last had something.
  int strikes_ = 0;
  int unanswered_ = 0;
  Instant quota_paid_until_;
};

}  // namespace gitkv::sources
