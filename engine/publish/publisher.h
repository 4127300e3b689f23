#pragma once

#include "engine/publish/batch.h"
#include "engine/publish/hand_edits.h"

namespace gitkv::publish {

/// Drains the outbox into the repository, and works out what to do when a push is turned down. Safe for many threads
/// and processes: they take turns.
///
/// Each method throws at the first failure that only time can mend. The caller decides when to try again.
class Publisher {
 public:
  Publisher(local::State& state, git::Remote& remote, read::LogFollower& follower, read::ValueReader& values,
            crypto::Vault& vault, log::TailLimit tail_limit);

  /// Sends the writes that have lingered long enough.
  void send_due(const Patience& patience);
  /// Sends every write up to the change `last`, at once.
  void send_through(local::ChangeId last, const Patience& patience);

  /// Pushes the revision that `propose` makes for the tip, if it makes one, asking again after each lost race.
  void revise(const std::function<std::optional<Proposal>(const log::Head&)>& propose, const Patience& patience);
  RecordRefs list_record_refs(const std::optional<std::set<Uuid>>& records, const Patience& patience) {
    return committer_.list_record_refs(records, patience);
  }

  /// Moves refs with no revision, as is safe only while the store is frozen.
  Refused push_refs(const std::vector<git::RefUpdate>& updates, const git::Pack& pack, const Patience& patience);

  /// Compares every record's refs with the log, and logs what was changed by hand. Starts the log if there is none.
  void take_in_hand_edits(const Patience& patience);
  /// For a machine that may not push: shows them here without logging them.
  void show_hand_edits(const Patience& patience);

 private:
  /// Exclusive use of the repository, as far as that can be had.
  struct Turn {
    FileLock here;
    FileLock there;
  };

  Turn take_turn(const Patience& patience);
  /// A look at the repository in which the log exists and its tip is wholly applied.
  read::Seen settled(const Patience& patience);
  /// The first revision, which takes over the keys if the repository has any.
  Proposal first_revision(const read::Seen& seen, const Patience& patience);
  /// One push. Returns false if there was nothing to send.
  bool step(bool lingering, local::ChangeId last, const Patience& patience);
  Refused send(const read::Seen& seen, const Batch& batch, const Patience& patience);
  void after_refusal(const read::Seen& seen, const Batch& batch, const std::string& words, const Patience& patience);
  /// Gives up on a batch of one write.
  void reject(const read::Seen& seen, const Batch& batch, const std::string& words, const Patience& patience);
  /// Whether the refusal of a push on `seen` came from a race with another writer; if so, it has backed off.
  bool lost_race(const read::Seen& seen, const std::string& words, const Patience& patience);
  /// Returns whether any of `records` had been changed by hand.
  bool take_in(const std::set<Uuid>& records, const Patience& patience);

  local::State& state_;
  git::Remote& remote_;
  read::LogFollower& follower_;
  crypto::Vault& vault_;
  Committer committer_;
  HandEdits hand_edits_;

  // What the last pushes have shown. Guarded by the turn.
  BatchSizer sizer_;
  Instant attempt_start_;
  Instant quiet_until_;
  int races_lost_ = 0;
  int lock_waits_ = 0;
  int failures_ = 0;  ///< In a row, at the present size of batch.
  /// The host took an empty revision after refusing the batch that ends here, so the fault is in the batch.
  local::ChangeId probed_for_ = 0;
};

}  // namespace gitkv::publish
