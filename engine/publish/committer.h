#pragma once

#include <map>
#include <optional>
#include <set>

#include "engine/crypto/vault.h"
#include "engine/log/revision_writer.h"
#include "engine/publish/host.h"
#include "engine/read/log_follower.h"
#include "engine/read/value_reader.h"
#include "engine/relay/notices.h"

namespace gitkv::publish {

/// The refs that records have in the repository, which may not be those that the log says.
using RecordRefs = std::map<Uuid, git::Refs>;
/// The refs of `records`; of all that are shaped like a record's, without an argument. `log_tip` gets the log's ref
/// from the same answer: a host may give one from a replica that lags, or from the repository that a rotation replaced.
RecordRefs list_record_refs(git::Remote& remote, const std::optional<std::set<Uuid>>& records, const Patience& patience,
                            ObjectId* log_tip = nullptr);

/// What one revision is to hold.
struct Proposal {
  std::vector<Write> writes;
  /// The last of the outbox's changes among them.
  local::ChangeId last_change = 0;
  /// For records changed by hand.
  RecordRefs actual_refs;
  std::map<std::string, std::string> settings;
  log::Erasure erasure;
  Revision retained_from;
  /// The writes have been with a relay, so even their refusal must be in the log. Others' values are in `contents`.
  bool is_relayed = false;
  std::map<ObjectId, Bytes> contents;
  std::optional<Signature> settings_signature;
  std::optional<crypto::WrappedKeys> keys;
  /// Its erasure takes in all that the head lists as unerased.
  bool erases_plaintext = false;
  /// Freezes the store, or thaws it. No other revision is made while it is frozen.
  std::optional<std::optional<std::string>> frozen;
  /// Updates that move nothing, but fail the push unless their refs are there.
  std::vector<git::RefUpdate> conditions;
};

/// This note is set once the repository is known to push atomically, to the other text if it takes thin packs too.
constexpr std::string_view kPushNote = "pushes are atomic";
constexpr const char* kTakesThinPacks = "and may be thin";

/// The server's words if it turned a push down; nothing if the push landed.
using Refused = std::optional<std::string>;

/// Makes single pushes. Use it under the publisher's lock.
///
/// An atomic push is neither isolated nor safe from a crash: its refs move one by one, in the order given, deletions
/// last. So the log moves before the records and the applied marker after them. A push that deletes leaves the marker
/// alone, and another moves it. Nobody builds on a revision until the marker has reached it.
class Committer {
 public:
  Committer(local::State& state, git::Remote& remote, read::LogFollower& follower, read::ValueReader& values,
            crypto::Vault& vault, log::TailLimit tail_limit);

  /// Pushes the revision after `seen`, whose marker must be at its tip. If it lands, the index shows it.
  Refused commit(const read::Seen& seen, const Proposal& proposal, const Patience& patience);
  /// Finishes the push of the tip, which is still under way or was cut short: moves the refs that lag, then the marker.
  Refused settle(const read::Seen& seen, const Patience& patience);
  /// Sends the large values of `writes` ahead, so that losing a race doesn't mean sending them again.
  void stage(const read::Seen& seen, const std::vector<Write>& writes, const Patience& patience);
  /// Gives an empty repository a default branch, lest a record become it.
  void push_readme(const Patience& patience);

  /// Moves refs with no revision, counting the push against the host's limit.
  Refused push(const std::vector<git::RefUpdate>& updates, const git::Pack& pack, const Patience& patience);

  RecordRefs list_record_refs(const std::optional<std::set<Uuid>>& records, const Patience& patience) {
    return publish::list_record_refs(remote_, records, patience);
  }
  /// What `writes` would come to, with no push.
  log::Applied preview(const std::vector<Write>& writes, const Patience& patience);
  /// Waits until the host may be sent another push.
  void pace(const Patience& patience);

 private:
  std::string staging_ref();
  /// The host can't be left to check: git skips a ref whose objects are missing, and moves the rest of an atomic push.
  bool is_in_repository(const std::vector<Value>& values, const Patience& patience);

  local::State& state_;
  git::Remote& remote_;
  read::LogFollower& follower_;
  read::ValueReader& values_;
  crypto::Vault& vault_;
  log::TailLimit tail_limit_;
  Pacer pacer_;
  relay::Announcer announcer_;
  /// The values under our staging ref, while it is at `staged_commit_`.
  std::set<ObjectId> staged_;
  ObjectId staged_commit_;
};

}  // namespace gitkv::publish
