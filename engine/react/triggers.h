#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <unordered_set>

#include "engine/base/stop_signal.h"
#include "engine/react/departures.h"
#include "engine/react/options.h"
#include "engine/react/resumption.h"

namespace gitkv::react {

/// Runs the triggers of an instance's documents on threads of its own, so that repairs never wait for them. Each key's
/// changes go in order, and none is dropped: after its retries, a change that fails holds up its key until it works.
class Triggers {
 public:
  Triggers(Store& store, const Rules& rules, const Options& options);
  /// Ends the commands that are running.
  ~Triggers();

  /// Takes the last version of each document, and finds in the history what is due since `progress`.
  void resume(const std::vector<const Entry*>& latest, const TriggerProgress& progress, const Departures& departures,
              const Patience& patience);
  /// Takes a document's next version. A user's waits for its repair, so that the command sees the two as one change.
  void add(const Entry& version);
  /// Takes the deletion of a document of which the log, at `revision`, has nothing left.
  void add_erased(const Key& key, Revision revision);
  /// Takes the end of each document whose last version has expired by `today`.
  void expire(ExpiryDay today);
  /// Lets the versions that wait go as they are, but for those of the keys that are `being_repaired`.
  void release(const std::unordered_set<Uuid>& being_repaired);
  /// Starts the retries that are due.
  void tick();

  /// Whether anything is yet to run, apart from what is out of retries.
  bool is_busy();
  /// How many keys are held up by a command that is out of retries.
  size_t stuck();
  /// The documents that commands have heard of, or are about to, and not yet of their end.
  std::vector<Key> announced();
  /// Given how far versions and expiries were `added`.
  TriggerProgress progress(TriggerProgress added);

 private:
  /// One key's changes.
  struct Lane {
    [[nodiscard]] bool has_work() const { return versions.size() > (awaits_repair ? 1 : 0); }

    /// The last version that triggers have seen.
    std::optional<Entry> seen;
    /// The first version is a deletion, and all before it has been erased.
    bool ends_erased = false;
    std::list<Entry> versions;
    /// A restart would go on after this revision.
    Revision done_through;
    bool awaits_repair = false;
    /// It is ready, running, or resting before a retry.
    bool is_active = false;

    // For the first version. While the lane is running, these and `seen` belong to its worker.
    size_t next_trigger = 0;
    int failures = 0;
  };

  [[nodiscard]] bool has_triggers(const Entry& entry) const;
  /// Notes the deletion that the log will never show, should the key's last version expire.
  void foresee_expiry(const Entry& version);
  /// If the key has no changes waiting, a restart would go on after `done_through`.
  void enqueue(const Entry& version, Revision done_through);
  void activate(Lane& lane);
  void work();
  /// Runs the triggers that are left for `version`. Throws if one fails.
  void announce(Lane& lane, const Entry& version);
  void note_failure(Lane& lane, std::string_view cause);

  Store& store_;
  const Rules& rules_;
  const Options& options_;
  StopSignal stop_;
  std::unordered_map<Uuid, Entry> expiries_;
  /// None of those is due on this day.
  ExpiryDay expired_by_;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::unordered_map<Uuid, Lane> lanes_;
  std::set<Lane*> unfinished_;
  std::set<Lane*> awaiting_repair_;
  std::deque<Lane*> ready_;
  std::multimap<Instant, Lane*> resting_;
  std::set<Lane*> stuck_;
  std::vector<std::jthread> workers_;
};

}  // namespace gitkv::react
