#include "engine/repair/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/crypto/keys_branch.h"
#include "engine/log/guards.h"
#include "engine/log/revision_writer.h"
#include "engine/log/slice.h"

namespace gitkv::repair {

Survey::Survey(local::State& state, git::Remote& remote, const Patience& patience)
    : state_(state), remote_(remote), known_(state.index.position()) {
  refs = remote.list_refs({log::kLogRef}, patience);
  read_log(patience);
  is_foreign =
      known_ && !remains.heads.empty() && std::ranges::count(remains.heads, known_->head.store, &log::Head::store) == 0;
  if (is_foreign) known_.reset();
  choose_keys(patience);
  if (remains.faults.count == 0) check_as_reader(patience);
  if (remains.faults.count > 0 && known_) add_own_knowledge(patience);
  choose_head();
  find_bound(patience);
  check_values(patience);
}

void Survey::read_log(const Patience& patience) {
  const ObjectId tip = git::target(refs, log::kLogRef);
  const ObjectId applied = git::target(refs, log::kAppliedRef);
  remains = Remains::read(remote_, tip, patience);
  if (!tip) remains.faults.add(fmt::format("the log, {}, is missing", log::kLogRef));
  if (tip && !refs.contains(log::kKeepRef))
    remains.faults.add(fmt::format("{}, which keeps the values, is missing", log::kKeepRef));
  if (applied == tip) return;

  Remains marked = Remains::read(remote_, applied, patience);
  const log::Head* ours = remains.newest();
  if (ours != nullptr && marked.newest() != nullptr && marked.newest()->revision > ours->revision) {
    remains.faults.add(fmt::format("the log ends at revision {}, and had reached {}", ours->revision.number,
                                   marked.newest()->revision.number));
    // What has been erased since must not come back.
    if (marked.newest()->epoch > ours->epoch) remains = {.faults = remains.faults};
  }
  if (!tip) remains.faults.add(marked.faults);
  if (remains.faults.count > 0) remains.absorb(std::move(marked));
}

void Survey::choose_keys(const Patience& patience) {
  if (const ObjectId commit = git::target(refs, log::kKeysRef)) {
    try {
      branch_keys = crypto::fetch_keys(remote_, commit, patience);
    } catch (const Error& error) {
      if (!log::is_damage(error)) throw;
    }
  }
  // Keys only ever grow, so the earliest witness is the best.
  if (const auto seen = is_foreign ? nullptr : state_.safeguards.keys()) keys = *seen;
  const auto consider = [&](const std::optional<crypto::WrappedKeys>& candidate) {
    if (candidate && (!keys || candidate->continues(*keys))) keys = candidate;
  };
  std::for_each(remains.heads.rbegin(), remains.heads.rend(), [&](const log::Head& each) { consider(each.keys); });
  consider(branch_keys);
  if (!keys && refs.contains(log::kKeysRef) && remains.heads.empty()) {
    throw Error(Fault::damaged,
                "the store's keys can be read neither in its log nor on gitkv-keys; run `gitkv repair` on a machine "
                "that has used the store, or restore a backup");
  }
  if (!remains.heads.empty() && remains.heads.front().keys != keys)
    remains.faults.add("the log's head lacks the store's keys");
}

void Survey::check_as_reader(const Patience& patience) {
  const ObjectId tip = git::target(refs, log::kLogRef);
  try {
    log::Slice(remote_, tip, Revision(), log::Selection::everything(), patience)
        .for_each_entry([](const Entry& /*entry*/) {});
    if (known_ && known_->commit != tip)
      const log::Slice sequel(remote_, tip, *known_, {.only = std::set<Uuid>()}, patience);
  } catch (const Error& error) {
    if (!log::is_damage(error)) throw;
    const std::string_view words = error.what();
    remains.faults.add(std::string(words.substr(0, words.rfind("; "))));
  }
}

void Survey::add_own_knowledge(const Patience& patience) {
  if (remains.newest() != nullptr && remains.newest()->epoch > known_->head.epoch) return;
  std::map<Uuid, Time> last_logged;
  for (const auto& [place, entry] : remains.entries) last_logged[entry.key.uuid()] = entry.published;

  Remains own = Remains::read(remote_, known_->commit, patience);
  // Its commits may simply have been collected.
  own.first_loss.reset();
  own.heads.push_back(known_->head);
  if (known_->head.revision <= kRevisionMax) own.set_time(known_->head.revision, known_->head.time);
  state_.index.for_each_published([&](const Entry& entry) {
    if (entry.revision != Revision() && entry.revision <= kRevisionMax) own.entries.emplace(entry.place(), entry);
  });
  // A log that was rewound may have been written to since.
  std::erase_if(own.entries, [&](const auto& placed) {
    const auto logged = last_logged.find(placed.second.key.uuid());
    return logged != last_logged.end() && logged->second > placed.second.published &&
           placed.second.revision.number > remains.times.size();
  });
  remains.absorb(std::move(own));
}

void Survey::choose_head() {
  if (remains.heads.empty()) return;
  const std::string store =
      known_ ? known_->head.store : std::ranges::min(remains.heads, {}, &log::Head::revision).store;
  const bool is_too_long =
      std::ranges::all_of(remains.heads, [](const log::Head& each) { return each.revision > kRevisionMax; });
  if (is_too_long && remains.faults.count > 0) {
    throw Error(Fault::not_supported,
                fmt::format("a log of over {} revisions can't be rebuilt; restore a backup", kRevisionMax.number));
  }
  if (!is_too_long) {
    const size_t wrong = std::erase_if(
        remains.heads, [&](const log::Head& each) { return each.store != store || each.revision > kRevisionMax; });
    if (wrong > 0) remains.faults.add("a head in the log is not this store's");
  }
  if (remains.newest() != nullptr) head = *remains.newest();
}

void Survey::find_bound(const Patience& patience) {
  bound = std::max({Revision{remains.times.size()}, keys ? keys->since : Revision(),
                    remains.entries.empty() ? Revision() : remains.entries.rbegin()->first.revision});
  try {
    if (const ObjectId keep = git::target(refs, log::kKeepRef); keep && remains.faults.count > 0) {
      const auto commit = remote_.fetch({.wants = {keep}, .without_parents = true}, patience).commit(keep);
      const Revision kept{static_cast<uint64_t>(commit.value_or(git::Commit()).unix_time) - log::commit_date({})};
      if (kept <= kRevisionMax) bound = std::max(bound, kept);
    }
  } catch (const git::Unfetchable&) {
    // Then the log's own word must do.
  }
  // That branch moves at least at each checkpoint.
  bound.number = std::min(bound, kRevisionMax).number + log::TailLimit().revisions;
}

void Survey::check_values(const Patience& patience) {
  constexpr uint64_t kBatchBytes = 64 << 20;
  constexpr size_t kBatchValues = 4000;
  std::map<ObjectId, uint64_t> claimed;
  for (const auto& [place, entry] : remains.entries) {
    if (entry.value.blob) claimed[entry.value.blob] = entry.value.size;
  }

  std::map<ObjectId, uint64_t> sizes;
  const auto take = [&](const std::vector<ObjectId>& blobs, const git::PackReader& pack) {
    for (const ObjectId& blob : blobs) {
      if (const std::optional<uint64_t> size = pack.blob_size(blob)) sizes[blob] = *size;
    }
  };
  for (auto next = claimed.begin(); next != claimed.end();) {
    git::Fetch fetch;
    for (uint64_t bytes = 0; next != claimed.end() && bytes < kBatchBytes && fetch.wants.size() < kBatchValues;
         ++next) {
      fetch.wants.push_back(next->first);
      bytes += next->second;
    }
    git::fetch_apart(
        remote_, fetch, take, [](ObjectId /*blob*/, const Error& /*error*/) {}, patience);
  }

  std::erase_if(remains.entries, [&](const auto& placed) {
    const Entry& entry = placed.second;
    const auto size = sizes.find(entry.value.blob);
    if (!entry.value.blob || (size != sizes.end() && size->second == entry.value.size)) return false;
    const std::string words = fmt::format("the value of {} in revision {} is not in the repository",
                                          entry.key.display(), entry.revision.number);
    if (!state_.cache.get(entry.value)) return remains.lose(entry.revision, words), true;
    remains.faults.add(words + ", but this machine has it");
    restored.push_back(entry.value);
    return false;
  });
}

}  // namespace gitkv::repair
