#include "engine/publish/committer.h"

#include <algorithm>

#include "engine/base/random.h"
#include "engine/crypto/keys_branch.h"
#include "engine/git/pack_writer.h"
#include "engine/log/guards.h"
#include "engine/publish/index_state.h"
#include "engine/publish/new_values.h"
#include "engine/record/refs.h"

namespace gitkv::publish {
namespace {

constexpr std::string_view kReadme = R"(# A gitkv store

This repository is a key-value database. Each branch with a 27-character name is a record: its key is in `key.json`
and its value in `value.txt`. The branches that start with `gitkv` are its log; leave those alone.

To use it, mount it: `gitkv mount URL DIR`.
)";

std::vector<git::RefUpdate> record_updates(const log::Applied& applied, const RecordRefs& actual_refs,
                                           local::Index& index, git::ObjectBuilder& objects) {
  std::vector<git::RefUpdate> updates;
  for (const auto& [uuid, transition] : applied.transitions) {
    if (!actual_refs.contains(uuid))
      git::add_updates(refs_of(transition.before), refs_of(transition.after, objects), updates);
  }
  for (const auto& [uuid, actual] : actual_refs) {
    const auto transition = applied.transitions.find(uuid);
    const std::optional<Entry> entry =
        transition == applied.transitions.end() ? index.published(uuid) : transition->second.after;
    // A branch that is no longer a record is someone else's.
    if (entry && entry->is_record()) {
      git::add_updates(actual, refs_of(entry, objects), updates);
    } else if (!actual.contains(branch_name(uuid))) {
      git::add_updates(actual, {}, updates);
    }
  }
  return updates;
}

void amend(log::Head& head, const Proposal& proposal) {
  for (const auto& [name, value] : proposal.settings) head.settings[name] = value;
  if (proposal.settings_signature) head.settings_signature = proposal.settings_signature;
  if (proposal.keys) head.keys = proposal.keys;
  head.retained_from = std::max(head.retained_from, proposal.retained_from);
  head.frozen = proposal.frozen.value_or(head.frozen);
  if (proposal.erases_plaintext) head.unerased.clear();
  for (const Write& write : proposal.writes) {
    for (const Change& change : write.changes) {
      if (change.erases_plaintext) head.unerased.insert(change.key.uuid());
    }
  }
}

bool refuses_all(const log::Applied& applied, const std::vector<Write>& writes) {
  size_t refused = 0;
  for (const log::Receipt& receipt : applied.receipts) refused += receipt.refused.size();
  return refused > 0 && refused == writes.size();
}

}  // namespace

Committer::Committer(local::State& state, git::Remote& remote, read::LogFollower& follower, read::ValueReader& values,
                     crypto::Vault& vault, log::TailLimit tail_limit)
    : state_(state),
      remote_(remote),
      follower_(follower),
      values_(values),
      vault_(vault),
      tail_limit_(tail_limit),
      pacer_(state.notes, HostLimits::of(remote.address()).push_interval) {}

Refused Committer::commit(const read::Seen& seen, const Proposal& proposal, const Patience& patience) {
  const std::optional<git::HostTime> host_time = remote_.clock(patience);
  log::Head head = log::next_head(seen.tip, wall_time(), host_time);
  if (!proposal.frozen) log::require_thawed(head);
  amend(head, proposal);
  IndexState index(state_, values_, vault_, patience, proposal.contents);

  const log::Applied applied = log::apply(index, proposal.writes, head.revision, head.time);
  if (!proposal.is_relayed && refuses_all(applied, proposal.writes)) {
    // Only their writers need to know, and a push would make other writers lose their races.
    state_.outbox.acknowledge(applied.receipts, proposal.last_change);
    return std::nullopt;
  }

  git::PackWriter pack;
  const ObjectId staged = seen.ref(staging_ref());
  std::vector<NewValue> unsent = new_values(applied);
  std::vector<ObjectId> kept;
  for (const NewValue& value : unsent) kept.push_back(value.entry->value.blob);
  if (staged && staged == staged_commit_)
    std::erase_if(unsent, [&](const NewValue& value) { return staged_.contains(value.entry->value.blob); });
  const std::vector<Value> elsewhere = pack_values(unsent, state_.notes.get(kPushNote) == kTakesThinPacks, index, pack);
  if (proposal.last_change != 0 && !is_in_repository(elsewhere, patience))
    return "its value is damaged on this machine, and the repository doesn't have it; write it again";
  const log::Position next =
      log::write_revision(head, applied, kept, proposal.erasure, tail_limit_, pack, remote_, patience);

  std::vector<git::RefUpdate> updates = proposal.conditions;
  if (seen.ref(log::kKeepRef) != next.head.keep)
    updates.push_back({log::kKeepRef, seen.ref(log::kKeepRef), next.head.keep});
  updates.push_back({log::kLogRef, head.previous, next.commit});
  if (git::ObjectBuilder ids; head.keys && seen.ref(log::kKeysRef) != crypto::keys_commit(*head.keys, ids)) {
    updates.push_back({log::kKeysRef, seen.ref(log::kKeysRef), crypto::keys_commit(*head.keys, pack)});
  }
  if (!head.is_packed())
    std::ranges::move(record_updates(applied, proposal.actual_refs, state_.index, pack), std::back_inserter(updates));
  if (std::ranges::all_of(updates, [](const git::RefUpdate& update) { return bool(update.to); })) {
    updates.push_back({log::kAppliedRef, seen.ref(log::kAppliedRef), next.commit});
  }
  const bool marked = updates.back().name == log::kAppliedRef;
  for (const auto& [name, id] : seen.refs) {
    // What another machine has staged is garbage, or may hold what is being erased. It can send that again.
    // So may a log that was kept when it was repaired.
    const bool is_void = !proposal.erasure.is_empty() &&
                         (name.starts_with(log::kStagingRefPrefix) || name.starts_with(log::kDamagedRefPrefix));
    if (is_void || name == staging_ref()) updates.push_back({name, id, {}});
  }

  if (!proposal.erasure.is_empty()) {
    // A move that was cut short has left its marker on the log as it was then.
    for (const auto& [name, id] : remote_.list_refs({log::kArrivalRefPrefix}, patience))
      updates.push_back({name, id, next.commit});
  }

  if (Refused refused = push(updates, pack.finish(), patience)) return refused;
  follower_.adopt(next, applied, proposal.erasure, proposal.last_change);
  announcer_.announce(next.head);
  if (marked) return std::nullopt;
  try {
    push({{log::kAppliedRef, seen.ref(log::kAppliedRef), next.commit}}, git::PackWriter().finish(), patience);
  } catch (const Error&) {
    // The revision stands, and the next writer settles it.
  }
  return std::nullopt;
}

bool Committer::is_in_repository(const std::vector<Value>& values, const Patience& patience) {
  try {
    values_.prefetch(values, patience);
    return true;
  } catch (const Error& error) {
    if (!contains(error.what(), "not our ref")) throw;
    values_.forget_failure();
    return false;
  }
}

Refused Committer::settle(const read::Seen& seen, const Patience& patience) {
  const log::Position& tip = seen.tip.value();
  const Revision before_tip{tip.head.revision.number - 1};
  std::map<Uuid, Entry> newest;
  std::set<Uuid> changed;
  for (const Entry& entry : tip.head.is_packed()
                                ? std::vector<Entry>()
                                : log::Slice(remote_, tip.commit, before_tip, {}, patience).entries()) {
    newest.insert_or_assign(entry.key.uuid(), entry);
    changed.insert(entry.key.uuid());
  }
  RecordRefs actual = list_record_refs(changed, patience);
  std::erase_if(changed, [&](const Uuid& uuid) { return actual[uuid] == refs_of(newest.at(uuid)); });

  std::map<Uuid, git::Refs> former;
  if (!changed.empty()) {
    log::Slice(remote_, tip.commit, Revision(), {.past = true, .only = changed}, patience)
        .for_each_entry([&](const Entry& entry) {
          if (entry.revision <= before_tip) former[entry.key.uuid()] = refs_of(entry);
        });
  }
  git::PackWriter pack;
  std::vector<git::RefUpdate> updates;
  for (const Uuid& uuid : changed) git::add_updates(former[uuid], refs_of(newest.at(uuid), pack), updates);
  // A ref that is neither where it was nor where it should be has been changed by hand since.
  std::erase_if(updates, [&](const git::RefUpdate& update) {
    return git::target(actual[RecordRef::parse(update.name)->uuid], update.name) != update.from;
  });
  if (!updates.empty() && seen.ref(log::kAppliedRef)) {
    // Moves nothing, but fails if another writer has settled this revision and gone on.
    updates.push_back({log::kAppliedRef, seen.ref(log::kAppliedRef), seen.ref(log::kAppliedRef)});
  }
  if (updates.empty()) updates.push_back({log::kAppliedRef, seen.ref(log::kAppliedRef), tip.commit});
  // The refs in `seen` may have been listed in the middle of a later push.
  if (follower_.list_log_refs(patience) != seen.refs) return std::nullopt;
  return push(updates, pack.finish(), patience);
}

void Committer::stage(const read::Seen& seen, const std::vector<Write>& writes, const Patience& patience) {
  constexpr uint64_t kWorthStagingBytes = 1 << 20;
  const ObjectId present = seen.ref(staging_ref());
  if (present && present == staged_commit_) return;
  const log::Applied applied = preview(writes, patience);
  const std::vector<NewValue> values = new_values(applied);
  uint64_t bytes = 0;
  for (const NewValue& value : values) bytes += value.entry->value.size;
  if (bytes < kWorthStagingBytes) return;

  git::PackWriter pack;
  std::vector<git::TreeItem> items;
  staged_.clear();
  for (const NewValue& each : values) {
    const Value& value = each.entry->value;
    const std::optional<std::string> content = state_.cache.get(value);
    if (content) items.push_back({value.blob.hex(), *staged_.insert(pack.blob(*content)).first});
  }
  staged_commit_ = pack.commit(pack.tree(std::move(items)), {}, log::commit_date({}), "Values on their way\n");
  push({{staging_ref(), present, staged_commit_}}, pack.finish(), patience);
}

void Committer::push_readme(const Patience& patience) {
  git::PackWriter pack;
  const ObjectId commit = pack.commit(pack.tree({{"README.md", pack.blob(kReadme)}}), {},
                                      unix_milliseconds(wall_time()) / 1000, "Describe the store\n");
  // If it is refused, another has been quicker, or the push of the log will say why.
  push({{"refs/heads/main", {}, commit}}, pack.finish(), patience);
}

RecordRefs list_record_refs(git::Remote& remote, const std::optional<std::set<Uuid>>& records, const Patience& patience,
                            ObjectId* log_tip) {
  constexpr size_t kNamedRecordsMax = 100;  // A server matches each ref against each prefix.
  if (records && records->empty()) return {};
  std::vector<std::string> prefixes{"refs/heads/", "refs/tags/"};
  if (records && records->size() <= kNamedRecordsMax) {
    prefixes = {log::kLogRef};
    for (const Uuid& uuid : *records) prefixes.insert(prefixes.end(), {branch_name(uuid), tag_prefix(uuid)});
  }
  RecordRefs refs;
  for (git::Refs listed = remote.list_refs(prefixes, patience); !listed.empty();) {
    auto ref = listed.extract(listed.begin());
    if (log_tip != nullptr && ref.key() == log::kLogRef) *log_tip = ref.mapped();
    const std::optional<RecordRef> parsed = RecordRef::parse(ref.key());
    if (parsed && (!records || records->contains(parsed->uuid))) refs[parsed->uuid].insert(std::move(ref));
  }
  return refs;
}

log::Applied Committer::preview(const std::vector<Write>& writes, const Patience& patience) {
  IndexState index(state_, values_, vault_, patience);
  return log::apply(index, writes, Revision(), wall_time());
}

void Committer::pace(const Patience& patience) {
  patience.sleep(pacer_.delay(wall_time()));
  patience.check();
}

Refused Committer::push(const std::vector<git::RefUpdate>& updates, const git::Pack& pack, const Patience& patience) {
  pacer_.count_push(wall_time());
  return remote_.push(updates, pack, patience);
}

std::string Committer::staging_ref() {
  // Named for the state directory, so that the next push from here clears what a crash left.
  constexpr std::string_view kNote = "staging ref";
  if (!state_.notes.get(kNote)) state_.notes.set(kNote, log::kStagingRefPrefix + random_id());
  return *state_.notes.get(kNote);
}

}  // namespace gitkv::publish
