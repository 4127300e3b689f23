#include "engine/move/snapshot.h"

#include <algorithm>
#include <array>

#include "engine/log/guards.h"
#include "engine/record/refs.h"

namespace gitkv::move {
namespace {

constexpr std::array kLeftBehind{
    log::kStagingRefPrefix, log::kArrivalRefPrefix, "refs/pull/",    "refs/merge-requests/", "refs/pipelines/",
    "refs/environments/",   "refs/keep-around/",    "refs/changes/", "refs/remotes/",        "refs/stash"};

/// The wire client lists no symbolic refs, so this goes by what HEAD points to.
std::string default_branch_in(const git::Refs& listed) {
  const ObjectId head = git::target(listed, "HEAD");
  if (!head) return "";
  for (const char* usual : {"refs/heads/main", "refs/heads/master"}) {
    if (git::target(listed, usual) == head) return usual;
  }
  const auto found = std::ranges::find_if(listed, [&](const auto& ref) {
    return ref.second == head && ref.first.starts_with("refs/heads/") && !ref.first.starts_with(log::kLogRef);
  });
  return found == listed.end() ? "" : found->first;
}

void set_record(git::Refs& refs, const Entry& entry) {
  refs.erase(branch_name(entry.key.uuid()));
  const std::string prefix = tag_prefix(entry.key.uuid());
  for (auto tag = refs.lower_bound(prefix); tag != refs.end() && tag->first.starts_with(prefix);)
    tag = RecordRef::parse(tag->first) ? refs.erase(tag) : std::next(tag);
  refs.merge(refs_of(entry));
}

}  // namespace

git::Refs movable(git::Refs refs) {
  std::erase_if(refs, [](const auto& ref) {
    const auto is_under = [&](const char* prefix) { return ref.first.starts_with(prefix); };
    return !is_under("refs/") || std::ranges::any_of(kLeftBehind, is_under);
  });
  return refs;
}

git::Refs list_movable(git::Remote& remote, const Patience& patience) {
  return movable(remote.list_refs({"refs/"}, patience));
}

git::Refs without_log(git::Refs refs) {
  for (const char* name : {log::kLogRef, log::kKeepRef, log::kAppliedRef, log::kKeysRef}) refs.erase(name);
  return refs;
}

git::Refs besides_the_store(git::Refs refs) {
  std::erase_if(refs, [](const auto& ref) { return RecordRef::parse(ref.first).has_value(); });
  return without_log(movable(std::move(refs)));
}

Snapshot Snapshot::take(read::LogFollower& follower, git::Remote& remote, const Patience& patience) {
  const read::Seen before = follower.refresh(patience);
  if (!before.tip) {
    throw Error(Fault::no_store, printable(remote.address().text) + " has no log; start one with `gitkv init`");
  }
  const git::Refs listed = remote.list_refs({"HEAD", "refs/"}, patience);
  const read::Seen after = follower.refresh(patience);
  Snapshot snapshot{after.tip.value(), movable(listed), default_branch_in(listed)};
  const log::Head& head = snapshot.tip.head;
  if (head.epoch != before.tip->head.epoch || head.keys != before.tip->head.keys ||
      head.is_packed() != before.tip->head.is_packed()) {
    throw Error(Fault::unreachable, "the store was rewritten while its refs were listed; try again");
  }

  // A listing may catch any push half done. Only the records that changed meanwhile can be wrong, and the log has them.
  const Revision applied{before.tip->head.revision.number - (before.is_settled() ? 0 : 1)};
  if (applied != head.revision && !head.is_packed()) {
    for (const Entry& entry : log::Slice(remote, snapshot.tip.commit, applied, {}, patience).entries()) {
      if (entry.revision > applied) set_record(snapshot.refs, entry);
    }
  }
  snapshot.refs[log::kLogRef] = snapshot.refs[log::kAppliedRef] = snapshot.tip.commit;
  snapshot.refs[log::kKeepRef] = head.keep;
  return snapshot;
}

}  // namespace gitkv::move
