#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <set>
#include <unordered_map>
#include "engine/local/index.h"
#include "engine/local/value_cache.h"

namespace gitkv::local {

/// A change in the outbox. Those of one write are adjacent.
struct Queued {
  ChangeId id = 0;
  WriteId write;
  Change change;
  /// The change to the same key that was last in the queue when this one joined it.
  ChangeId previous = 0;
  Time queued_at;
  /// Decided at the repository: it doesn't show here until then, and is never merged or cancelled.
  bool exact = false;
  /// Why the host turned it down the last time, if it did.
  std::optional<std::string> rejection;
  /// Rejected, and not to be sent until it is retried.
  bool set_aside = false;
};

/// Why an exact write did not happen.
struct Refusal {
  /// The host's words; nothing if a condition failed.
  std::optional<std::string> rejection;
};

/// The writes that aren't yet known to be in the log, in order. A write leaves only when the log shows its receipt.
class Outbox {
 public:
  static constexpr ChangeId kEnd = std::numeric_limits<ChangeId>::max();
  /// What a relay has under way. A rejection removes the note, since the writes after it must then be sent again.
  static constexpr std::string_view kFlightNote = "under way";

  Outbox(Database& database, Notes& notes, Index& index, ValueCache& cache, std::string writer)
      : database_(database), notes_(notes), index_(index), cache_(cache), writer_(std::move(writer)) {}

  /// Queues one write, and shows its effect in the index. Removing a key whose creation is still unsent cancels both.
  WriteId add(std::vector<Edit> edits);
  /// What a key will be once a change to it is queued, but for others' appends.
  static Entry preview(const std::optional<Record>& seen, Change change, const std::optional<Value>& content);
  /// `time` is the one that its conditions were judged at.
  WriteId add_exact(std::vector<Edit> edits, Time time);
  /// Takes an exact write back, unless it may have been sent.
  bool withdraw(const WriteId& write);
  /// For an exact write that has left the queue: nothing if it happened.
  std::optional<Refusal> take_refusal(const WriteId& write);

  /// The oldest writes that are due to be sent, whole: at least `count` changes, if there are that many.
  std::vector<Queued> peek(size_t count, ChangeId after = 0);
  /// The first change that is due to be sent, and the last of all.
  ChangeId first();
  ChangeId last();
  bool contains(const WriteId& write);

  /// Changes up to this one may have reached the repository, so they can no longer be cancelled.
  ChangeId sent_through() { return notes_.number(kSentNote); }
  void set_sent_through(ChangeId id) { notes_.set_number(kSentNote, id); }

  /// Removes the writes that `receipts` cover, looking no further than `through`, and gives the index `news`: any
  /// entries that came with them, and that it lacks.
  void acknowledge(const std::vector<log::Receipt>& receipts, ChangeId through = kEnd,
                   const std::vector<Entry>& news = {});
  /// The changes that bring a value from another key.
  std::vector<Queued> renames();
  /// Takes a change out of the queue for good.
  void drop(const Queued& queued);
  /// Stops sending a write. It stays readable, and goes along with the next change to its key.
  void reject(const WriteId& write, const std::string& reason);
  /// Queues the rejected writes again, at the end.
  void retry_rejected();
  std::vector<Queued> rejected();
  bool is_rejected(const Uuid& uuid);

  struct Summary {
    uint64_t changes = 0;
    std::optional<Time> oldest;
  };
  Summary summary();

 private:
  static constexpr std::string_view kSentNote = "outbox sent through";

  WriteId next_write() { return {writer_, ++sequence_}; }
  void queue(const WriteId& write, Edit edit);
  /// Takes into `change` the unsent changes to its key, so that their values are never published.
  void absorb_unsent(Change& change);
  /// The same for the key that a value has been renamed from.
  void absorb_into_departure(const Uuid& source);
  std::optional<Value> value_after_append(const std::optional<Record>& seen, const Edit& edit);
  /// If the key was created by changes that are all unsent, removes them. `moves_on` says that it is being renamed.
  bool cancel_creation(const Key& key, bool moves_on);
  /// The last change to a key that has left the queue; 0 if they were exact, and so never showed in the index.
  struct Departure {
    Key key;
    ChangeId id;
  };
  struct Departures {
    std::unordered_map<Uuid, Departure> by_key;
    /// Changes that must stay, since they have taken in one that was refused.
    std::set<ChangeId> carriers;
  };
  void remove_covered(const log::Receipt& receipt, ChangeId through, Departures& departures);
  /// The changes that were queued on top of that one.
  std::vector<Queued> following(ChangeId id);
  void set_aside(const Queued& queued, const std::string& reason);

  ChangeId insert(const Queued& queued);
  void erase(ChangeId id);
  void record_refusal(const WriteId& write, const std::optional<std::string>& rejection);
  std::optional<Queued> find(ChangeId id);
  std::vector<Queued> changes_of(const WriteId& write);

  Database& database_;
  Notes& notes_;
  Index& index_;
  ValueCache& cache_;
  std::string writer_;
  uint64_t sequence_ = 0;  ///< Guarded by the database's transaction.
};

}  // namespace gitkv::local
