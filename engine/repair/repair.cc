#include "engine/repair/repair.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include <limits>
#include <stdexcept>
#include "engine/crypto/keys_branch.h"
#include "engine/git/pack_writer.h"
#include "engine/log/guards.h"
#include "engine/log/revision_writer.h"
#include "engine/publish/hand_edits.h"
#include "engine/record/refs.h"
#include "engine/repair/survey.h"

namespace gitkv::repair {
namespace {

/// The store as the remains of its log have it, in a local state of its own.
class Salvaged final : public log::State {
 public:
  Salvaged(const Survey& survey, const Path& scratch) : directory(scratch), state(directory.path(), 0) {
    state.database.transact([&] {
      state.safeguards.learn(log::Head{.keys = survey.keys});
      for (const auto& [place, entry] : survey.remains.entries) state.index.set_published(entry);
    });
  }

  std::optional<Entry> find(const Uuid& uuid) override { return state.index.published(uuid); }
  Value concatenate(const std::optional<Value>& /*start*/, std::string_view /*tail*/) override {
    throw std::logic_error("a branch never amounts to an append");
  }

  log::Totals totals() {
    log::Totals totals;
    state.index.for_each_published([&](const Entry& entry) {
      if (entry.is_record()) totals = {totals.records + 1, totals.bytes + entry.value.size};
    });
    return totals;
  }

  const TemporaryDirectory directory;
  local::State state;
};

/// How the records' branches differ from the remains of the log.
struct Differences {
  std::vector<Write> writes;
  /// The refs of the records whose branches name objects that are lost.
  publish::RecordRefs broken;
};

Differences compare_branches(Salvaged& salvaged, git::Remote& remote, const Patience& patience) {
  publish::RecordRefs listed = publish::list_record_refs(remote, std::nullopt, patience);
  publish::HandEdits hand_edits(salvaged.state, remote);
  publish::Proposal proposal = hand_edits.propose(hand_edits.suspects(listed), listed, patience);
  Differences differences{std::move(proposal.writes)};
  // By now, the branches that are no records at all have been noted as such.
  for (const Uuid& uuid : hand_edits.suspects(listed)) {
    if (!proposal.actual_refs.contains(uuid) && Uuid::is_resembled_by(uuid.text()))
      differences.broken[uuid] = listed[uuid];
  }
  return differences;
}

log::Head head_after(const Survey& survey, const std::optional<git::HostTime>& host_time) {
  log::Position last{git::target(survey.refs, log::kLogRef),
                     survey.head.value_or(log::next_head(std::nullopt, wall_time(), host_time))};
  // The revision before is always a lost one, which tells a reader that this log need not continue the one it knows.
  last.head.revision = survey.bound.next();
  log::Head head = log::next_head(last, wall_time(), host_time);
  head.epoch = head.revision;
  head.keys = survey.keys;
  if (!survey.head || !survey.remains.is_whole_before(survey.head->revision)) head.retained_from = head.revision;
  return head;
}

/// The run of all that came before `revision`.
log::Run write_past(Remains remains, Revision revision, git::ObjectBuilder& objects) {
  const Revision last{revision.number - 1};
  log::History history{
      .first = {1}, .times = std::move(remains.times), .receipts = std::move(remains.receipts), .receipts_after = last};
  history.times.resize(last.number, log::kLostTime);
  std::ranges::stable_sort(history.receipts, {}, &log::Receipt::revision);
  while (!remains.entries.empty())
    history.entries.push_back(std::move(remains.entries.extract(remains.entries.begin()).mapped()));
  return log::write_run(std::move(history), objects);
}

/// Keeps the old log under other names, and puts `next` in its place.
std::vector<git::RefUpdate> replacement(const Survey& survey, const log::Position& next, git::ObjectBuilder& objects) {
  const auto present = [&](const char* name) { return git::target(survey.refs, name); };
  const std::string kept = log::kDamagedRefPrefix + std::to_string(next.head.revision.number);
  std::vector<git::RefUpdate> updates;
  const auto keep = [&](const char* name, const char* ending) {
    if (present(name)) updates.push_back({kept + ending, {}, present(name)});
  };
  keep(log::kLogRef, "");
  keep(log::kKeepRef, "-keep");
  if (present(log::kAppliedRef) != present(log::kLogRef)) keep(log::kAppliedRef, "-applied");
  // Keys that ours continue would only be open to an earlier password.
  if (survey.keys && !(survey.branch_keys && survey.keys->continues(*survey.branch_keys))) keep(log::kKeysRef, "-keys");

  updates.push_back({log::kKeepRef, present(log::kKeepRef), next.head.keep});
  updates.push_back({log::kLogRef, present(log::kLogRef), next.commit});
  if (survey.keys)
    updates.push_back({log::kKeysRef, present(log::kKeysRef), crypto::keys_commit(*survey.keys, objects)});
  updates.push_back({log::kAppliedRef, present(log::kAppliedRef), next.commit});
  return updates;
}

void push(git::Remote& remote, const std::vector<git::RefUpdate>& updates, git::PackWriter& pack,
          const Patience& patience) {
  if (const std::optional<std::string> refusal = remote.push(updates, pack.finish(), patience)) {
    const char* remedy =
        contains(*refusal, "bad object")
            ? "git takes no push while a ref names a lost commit, so delete that ref there with `git update-ref -d`"
            : "if another machine wrote meanwhile, run it again";
    throw Error(Fault::refused, "the repository refuses the repair: " + *refusal + "; " + remedy);
  }
}

/// Nothing if the log is sound.
std::optional<Rebuilt> rebuild(Survey& survey, local::State& state, git::Remote& remote, bool is_dry,
                               const Patience& patience) {
  Salvaged salvaged(survey, state.directory.path());
  const bool has_branches = !survey.head || !(survey.head->is_packed() || survey.head->frozen);
  const Differences differences = has_branches ? compare_branches(salvaged, remote, patience) : Differences();
  for (const auto& [uuid, refs] : differences.broken)
    survey.remains.faults.add("the branch " + uuid.text() + " names objects that are not in the repository");
  if (survey.remains.faults.count == 0) return std::nullopt;
  if (!survey.head && differences.writes.empty()) {
    throw Error(Fault::damaged,
                "nothing of the log can be read, and no branch holds a record, as none does in the packed layout; run "
                "`gitkv repair` on a machine that has used the store, or restore a backup");
  }

  log::Head head = head_after(survey, remote.clock(patience));
  head.totals = salvaged.totals();
  const log::Applied applied = log::apply(salvaged, differences.writes, head.revision, head.time);
  Rebuilt rebuilt{.revision = head.revision,
                  .last_read = survey.head ? survey.head->revision : Revision(),
                  .settings = head.settings,
                  .keeps_past = head.retained_from != head.revision};
  for (const auto& [uuid, transition] : applied.transitions)
    ++(transition.after.exists() ? rebuilt.from_branches : rebuilt.removed);

  git::PackWriter pack;
  for (const Value& value : survey.restored) pack.blob(state.cache.get(value).value());
  head.runs = {write_past({.entries = std::move(survey.remains.entries),
                           .times = survey.remains.times,
                           .receipts = survey.remains.receipts},
                          head.revision, pack)};
  const log::Position next = log::write_revision(head, applied, {}, {}, {.revisions = 0}, pack, remote, patience);
  const std::vector<git::RefUpdate> updates = replacement(survey, next, pack);
  rebuilt.records = next.head.totals.records;
  if (updates.front().name.starts_with(log::kDamagedRefPrefix))
    rebuilt.kept_as = std::string(last_name(updates.front().name));
  if (is_dry) return rebuilt;

  remote.require_atomic_push(patience);
  const FileLock turn = remote.take_turn(patience);
  push(remote, updates, pack, patience);
  for (const auto& [uuid, refs] : differences.broken) {
    git::PackWriter commits;
    std::vector<git::RefUpdate> resets;
    git::add_updates(refs, refs_of(salvaged.find(uuid), commits), resets);
    push(remote, resets, commits, patience);
  }
  return rebuilt;
}

void require_joinable(const Survey& survey, local::State& state, const Options& options) {
  if (const auto known = state.safeguards.keys(); known && !(survey.keys && survey.keys->continues(*known))) {
    throw Error(Fault::damaged,
                "the repository holds another store, with other keys, than the one that this machine knows; restore "
                "the repository, or give up what is queued here by moving " +
                    printable(state.directory.path().native()) + " aside");
  }
  if (options.joins) return;
  throw Error(Fault::exists,
              "the repository holds another store's log than the one that this machine knows; `gitkv repair --join` "
              "accepts it, and sends it the writes queued here. To rebuild this machine's store instead, delete the "
              "branches gitkv and gitkv-applied first");
}

}  // namespace

Repaired repair_log(const Address& address, const Path& state_root, const Options& options, const Patience& patience) {
  local::State state(local::StateDirectory::path_for(state_root, address), std::numeric_limits<uint64_t>::max());
  git::Remote remote(address, state.directory.path());
  log::require_no_arrival(remote.list_refs({log::kLogRef, log::kArrivalRefPrefix}, patience), address);
  Survey survey(state, remote, patience);
  const std::optional<log::Position> known = state.index.position();
  if (known && survey.head) log::require_not_replaced(*survey.head, known->head);
  if (survey.is_foreign) require_joinable(survey, state, options);
  const std::optional<Rebuilt> rebuilt = rebuild(survey, state, remote, options.is_dry, patience);

  // Also where this machine has followed a head that was wrong, and so would take the new log for a rewound one.

  if (!options.is_dry && (survey.is_foreign || (rebuilt && known && known->head.revision >= rebuilt->revision))) {
    state.database.transact([&] {
      state.index.forget_log();
      state.versions.forget();
    });
  }
  return {survey.remains.faults, rebuilt, survey.is_foreign};
}

}  // namespace gitkv::repair
