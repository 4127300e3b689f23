#include "engine/publish/publisher.h"

#include "engine/base/random.h"
#include "engine/crypto/keys_branch.h"
#include "engine/log/guards.h"
#include "engine/settings.h"

namespace gitkv::publish {
namespace {

using namespace std::chrono_literals;

/// A single failure may be chance.
constexpr int kFailuresToAct = 2;

Error refusal(const std::string& words) { return {Fault::refused, "the repository refuses pushes: " + words}; }

/// Whether a record's refs that differ from the log are a change by hand.
bool keeps_record_refs(const read::Seen& seen) {
  return !seen.tip || !(seen.tip->head.is_packed() || seen.tip->head.frozen);
}

std::set<Uuid> keys_of(const std::vector<Write>& writes) {
  std::set<Uuid> keys;
  for (const Write& write : writes) {
    for (const Change& change : write.changes) keys.insert(change.key.uuid());
  }
  return keys;
}

/// The records whose branches the writes rely on but won't move, so that a push wouldn't notice a change by hand.
std::set<Uuid> unguarded_keys(const std::vector<Write>& writes, local::Index& index) {
  std::set<Uuid> keys;
  for (const Write& write : writes) {
    for (const Change& change : write.changes) {
      const Uuid& uuid = change.key.uuid();
      const bool repeats_value =
          change.value && !change.append && Base::of(index.published(uuid)).blob == change.value->blob;
      if (repeats_value || change.action == Change::Action::check) keys.insert(uuid);
    }
  }
  return keys;
}

}  // namespace

Publisher::Publisher(local::State& state, git::Remote& remote, read::LogFollower& follower, read::ValueReader& values,
                     crypto::Vault& vault, log::TailLimit tail_limit)
    : state_(state),
      remote_(remote),
      follower_(follower),
      vault_(vault),
      committer_(state, remote, follower, values, vault, tail_limit),
      hand_edits_(state, remote),
      sizer_(HostLimits::of(remote.address()).refs_per_push) {}

void Publisher::send_due(const Patience& patience) {
  const local::ChangeId last = state_.outbox.last();
  while (step(true, last, patience)) {
  }
}

void Publisher::send_through(local::ChangeId last, const Patience& patience) {
  while (step(false, last, patience)) {
  }
}

Publisher::Turn Publisher::take_turn(const Patience& patience) {
  Turn turn{take_fair_lock(state_.directory.publisher_lock(), patience), {}};
  if (!state_.notes.get(kPushNote)) {
    state_.notes.set(kPushNote, remote_.require_atomic_push(patience).takes_thin_packs ? kTakesThinPacks : "");
  }
  patience.sleep(quiet_until_ - std::min(quiet_until_, now()));
  committer_.pace(patience);
  turn.there = remote_.take_turn(patience);
  return turn;
}

read::Seen Publisher::settled(const Patience& patience) {
  while (true) {
    attempt_start_ = now();
    read::Seen seen = follower_.refresh(patience);
    if (seen.tip && seen.is_settled()) return seen;
    if (!seen.tip && remote_.list_refs({"refs/heads/"}, patience).empty()) committer_.push_readme(patience);
    const Refused refused = seen.tip ? committer_.settle(seen, patience)
                                     : committer_.commit(seen, first_revision(seen, patience), patience);
    if (refused && !lost_race(seen, *refused, patience)) throw refusal(*refused);
  }
}

Proposal Publisher::first_revision(const read::Seen& seen, const Patience& patience) {
  const ObjectId commit = seen.ref(log::kKeysRef);
  if (!commit) {
    const std::string layout =
        Setting::named(log::kLayoutSetting).normalize(environment("GITKV_DEFAULT_LAYOUT").value_or("branches"));
    // Records that were made with plain git must first be taken in.
    if (layout == "branches" || !committer_.list_record_refs(std::nullopt, patience).empty()) return {};
    return {.settings = {{log::kLayoutSetting, layout}}};
  }
  return {.keys = crypto::fetch_keys(remote_, commit, patience)};
}

bool Publisher::step(bool lingering, local::ChangeId last, const Patience& patience) {
  const auto next_batch = [&](size_t changes) -> Batch {
    const local::ChangeId first = state_.outbox.first();
    if (first == 0 || first > last) return {};
    constexpr size_t kLookahead = 16;
    return take_batch(state_.outbox.peek(changes + kLookahead),
                      {.changes = changes, .folds = !vault_.wrapped() || vault_.if_writable()},
                      lingering ? wall_time() : std::optional<Time>());
  };
  if (next_batch(1).writes.empty()) return false;
  const Turn turn = take_turn(patience);
  if (next_batch(1).writes.empty()) return false;
  const read::Seen seen = settled(patience);
  log::require_thawed(seen.tip->head);  // Before anything counts as sent.
  sizer_.set_most(HostLimits::of(remote_.address()).changes_per_push(seen.tip->head));
  Batch batch;
  local::ChangeId sent_before = 0;
  state_.database.transact([&] {
    batch = next_batch(sizer_.size());
    sent_before = state_.outbox.sent_through();
    batch.was_sent = state_.outbox.first() <= sent_before;
    state_.outbox.set_sent_through(std::max(sent_before, batch.last_change));
  });
  if (batch.writes.empty()) return false;

  if (!seen.tip->head.is_packed() && take_in(unguarded_keys(batch.writes, state_.index), patience)) {
    state_.outbox.set_sent_through(sent_before);
    return true;
  }
  if (const Refused refused = send(seen, batch, patience)) {
    state_.outbox.set_sent_through(sent_before);
    after_refusal(seen, batch, *refused, patience);
    return true;
  }
  sizer_.accepted(batch.changes);
  // Under contention the winner stands back, or the others would never get in.
  const Duration took = std::min<Duration>(now() - attempt_start_, 500ms);
  if (races_lost_ > 0) quiet_until_ = now() + random_duration(2 * took, 10 * took);
  races_lost_ = lock_waits_ = failures_ = 0;
  return true;
}

Refused Publisher::send(const read::Seen& seen, const Batch& batch, const Patience& patience) {
  // After a power cut, the outbox must still know that these may have been sent.
  state_.database.sync();
  try {
    return committer_.commit(
        seen, {.writes = batch.writes, .last_change = batch.last_change, .is_relayed = batch.was_sent}, patience);
  } catch (const Error& error) {
    if (error.fault() == Fault::too_large) return error.what();  // Appends from two machines outgrew the limit.
    // Some hosts answer a push that is too big for them with a server error, or with nothing.
    if (error.fault() == Fault::unreachable && ++failures_ >= kFailuresToAct) {
      sizer_.refused(batch.changes);
      failures_ = 0;
    }
    throw;
  }
}

void Publisher::after_refusal(const read::Seen& seen, const Batch& batch, const std::string& words,
                              const Patience& patience) {
  if (lost_race(seen, words, patience)) {
    if (races_lost_ > 0) committer_.stage(seen, batch.writes, patience);
    return;
  }
  if (take_in(keys_of(batch.writes), patience)) return;
  if (batch.is_retry) return reject(seen, batch, words, patience);
  if (++failures_ < kFailuresToAct) return;
  failures_ = 0;

  // Is it the batch, or would any push be refused? A write is only blamed on fresh evidence.
  const bool is_single = batch.writes.size() == 1;
  if (is_single ? probed_for_ != batch.last_change : probed_for_ < state_.outbox.first()) {
    const Refused refused = committer_.commit(seen, {}, patience);
    if (refused && !lost_race(seen, *refused, patience)) throw refusal(*refused);
    if (!refused) probed_for_ = is_single ? batch.last_change : state_.outbox.last() + 1;
    if (refused || is_single) return;
  }
  if (is_single) {
    reject(seen, batch, words, patience);
  } else {
    sizer_.refused(batch.changes);
  }
}

void Publisher::reject(const read::Seen& seen, const Batch& batch, const std::string& words, const Patience& patience) {
  const WriteId& id = batch.writes.front().id;
  // The host's words may quote the write, so they stay out of the log.
  const Proposal receipt{.writes = {{id, {}, "the host turned it down"}}, .last_change = batch.last_change};
  const Refused refused = batch.was_sent ? committer_.commit(seen, receipt, patience) : std::nullopt;
  if (!refused) return state_.outbox.reject(id, words);
  if (!lost_race(seen, *refused, patience)) throw refusal(*refused);
}

bool Publisher::lost_race(const read::Seen& seen, const std::string& words, const Patience& patience) {
  const Duration took = std::min<Duration>(now() - attempt_start_, 2s);
  git::Refs refs = follower_.list_log_refs(patience);
  const auto moved = [&](const char* name) { return git::target(refs, name) != seen.ref(name); };
  if (moved(log::kLogRef) || moved(log::kKeepRef) || moved(log::kAppliedRef)) {
    // The more often a writer has lost, the sooner it tries again.
    patience.sleep(random_duration(0s, 4 * took / ++races_lost_));
    lock_waits_ = 0;
    return true;
  }
  // Another writer's push may hold the locks and not have landed yet.
  constexpr int kLockWaitsMax = 7;
  const bool is_locked = contains(words, ".lock") || contains(words, "unable to lock");
  if (!is_locked || lock_waits_ == kLockWaitsMax) return false;
  patience.sleep(20ms * (1 << lock_waits_++));
  return true;
}

bool Publisher::take_in(const std::set<Uuid>& records, const Patience& patience) {
  bool found = false;
  std::optional<RecordRefs> listed;
  ObjectId listed_at;
  size_t chunk_size = HostLimits::of(remote_.address()).refs_per_push;
  for (auto next = records.begin(); next != records.end();) {
    const read::Seen seen = settled(patience);
    if (!keeps_record_refs(seen)) break;
    // Our own revisions touch no other chunk's refs, so one listing serves until somebody else writes.
    if (!listed || listed_at != seen.tip->commit)
      listed = publish::list_record_refs(remote_, {{next, records.end()}}, patience, &(listed_at = {}));
    std::set<Uuid> chunk;
    auto end = next;
    while (end != records.end() && chunk.size() < chunk_size) chunk.insert(*end++);

    const Proposal proposal = hand_edits_.propose(chunk, *listed, patience);
    if (!proposal.actual_refs.empty() && listed_at != seen.tip->commit) {
      patience.sleep(20ms);
      continue;
    }
    const Refused refused = proposal.actual_refs.empty() ? std::nullopt : committer_.commit(seen, proposal, patience);
    found |= !proposal.actual_refs.empty();
    if (!refused) {
      const log::Position reached = state_.index.position().value();
      if (!proposal.actual_refs.empty() && reached.head.previous == listed_at) listed_at = reached.commit;
      next = end;
    } else if (!lost_race(seen, *refused, patience)) {
      if (chunk.size() == 1) throw refusal(*refused);
      chunk_size = chunk.size() / 2;
      listed.reset();
    }
  }
  return found;
}

void Publisher::revise(const std::function<std::optional<Proposal>(const log::Head&)>& propose,
                       const Patience& patience) {
  const Turn turn = take_turn(patience);
  while (true) {
    const read::Seen seen = settled(patience);
    const std::optional<Proposal> proposal = propose(seen.tip->head);
    const bool is_relayed = proposal && proposal->is_relayed;
    if (is_relayed && take_in(unguarded_keys(proposal->writes, state_.index), patience)) continue;
    const Refused refused = proposal ? committer_.commit(seen, *proposal, patience) : std::nullopt;
    if (!refused) return;
    if (lost_race(seen, *refused, patience)) continue;
    if (!is_relayed || !take_in(keys_of(proposal->writes), patience)) throw refusal(*refused);
  }
}

Refused Publisher::push_refs(const std::vector<git::RefUpdate>& updates, const git::Pack& pack,
                             const Patience& patience) {
  const Turn turn = take_turn(patience);
  return committer_.push(updates, pack, patience);
}

void Publisher::take_in_hand_edits(const Patience& patience) {
  const read::Seen seen = follower_.refresh(patience);
  std::set<Uuid> suspects;
  if (keeps_record_refs(seen)) suspects = hand_edits_.suspects(committer_.list_record_refs(std::nullopt, patience));
  if (!suspects.empty() || !seen.tip || !seen.is_settled()) {
    const Turn turn = take_turn(patience);
    settled(patience);
    take_in(suspects, patience);
  }
  state_.database.transact([&] { state_.index.show_unlogged({}); });
}

void Publisher::show_hand_edits(const Patience& patience) {
  const read::Seen seen = follower_.refresh(patience);
  if (!keeps_record_refs(seen)) return;
  ObjectId listed_at;
  const RecordRefs listed = publish::list_record_refs(remote_, std::nullopt, patience, &listed_at);
  // With a push under way, the refs prove nothing; and its writer will log them.
  if (!seen.is_settled() || listed_at != seen.ref(log::kLogRef) || follower_.list_log_refs(patience) != seen.refs)
    return;
  const Proposal proposal = hand_edits_.propose(hand_edits_.suspects(listed), listed, patience);
  const log::Applied applied = committer_.preview(proposal.writes, patience);
  state_.database.transact([&] {
    if (follower_.index_is_at(seen.ref(log::kLogRef))) state_.index.show_unlogged(applied.entries);
  });
}

}  // namespace gitkv::publish
