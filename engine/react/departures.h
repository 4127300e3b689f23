#pragma once

#include <map>
#include <unordered_map>

#include "engine/react/content.h"

namespace gitkv::react {

/// Stands between the log and the reactor, and holds back a user's deletion until it is clear that it wasn't the first
/// half of an editor's save. If the key comes back in time, the deletion is never passed on.
class Departures {
 public:
  Departures(const Rules& rules, Duration grace) : rules_(rules), grace_(grace) {}

  /// Takes the answer to a look at the log that began at `asked`. Only a look shows that a key is still absent.
  void add(Store::News news, Instant asked);
  /// The changes to documents that may be acted on by now. Each key's come in order.
  std::vector<Entry> release();

  /// Whether `deletion` and `next`, the following version of its key, are an editor's save.
  [[nodiscard]] bool is_save(const Entry& deletion, const Entry& next) const;
  /// Whether a deletion is held that will be released within the grace.
  [[nodiscard]] bool is_waiting() const;
  /// For each key whose deletion is held, the revision before that.
  [[nodiscard]] std::map<Uuid, Revision> held_after() const;
  /// What those keys were before, which they still count as.
  [[nodiscard]] std::vector<Entry> stand_ins(Store& store, const Patience& patience) const;

 private:
  struct Held {
    Entry deletion;
    /// Since when the key is known to be absent.
    Instant since;
  };

  [[nodiscard]] Duration span_for(const Entry& deletion) const;
  void note_backup(const Entry& entry);

  const Rules& rules_;
  Duration grace_;
  Instant asked_;
  std::vector<Entry> ready_;
  std::unordered_map<Uuid, Held> held_;
  /// For each backup that an editor has made by renaming, the key that it was.
  std::unordered_map<Uuid, Uuid> origins_;
  /// For each such key, the revision in which it was renamed.
  std::unordered_map<Uuid, Revision> set_aside_;
};

}  // namespace gitkv::react
