#include "engine/publish/layout_change.h"

#include <algorithm>

#include "engine/git/pack_writer.h"
#include "engine/record/refs.h"

namespace gitkv::publish {
namespace {

constexpr const char* kReason =
    "its layout is being changed; if that has stopped, run `gitkv config layout packed` or `gitkv config layout "
    "branches`";

/// Commits that were made by hand go with their branches, so the log must stop naming them.
Proposal freeze(local::Index& index) {
  Proposal proposal{.frozen = kReason};
  index.for_each_published([&](const Entry& entry) {
    if (!entry.commit) return;
    Change change = Change::copy_of(entry, entry.key);
    change.base = Base::of(entry);
    proposal.writes.push_back({{}, {std::move(change)}});
  });
  return proposal;
}

/// The records whose refs are yet to be moved, with those that they have. One that was changed by hand is left alone.
std::vector<std::pair<Entry, git::Refs>> pending_records(bool to_packed, RecordRefs listed, local::Index& index) {
  std::vector<std::pair<Entry, git::Refs>> pending;
  index.for_each_published([&](const Entry& entry) {
    const git::Refs logged = refs_of(entry);
    git::Refs& actual = listed[entry.key.uuid()];
    if (std::ranges::includes(logged, actual) && actual.size() != (to_packed ? 0 : logged.size()))
      pending.emplace_back(entry, std::move(actual));
  });
  return pending;
}

}  // namespace

void change_layout(bool to_packed, const std::function<Proposal(const log::Head&)>& finish, Publisher& publisher,
                   local::Index& index, const Address& address, const Patience& patience) {
  bool is_needed = false;
  publisher.revise(
      [&](const log::Head& head) -> std::optional<Proposal> {
        if (head.frozen && head.frozen != kReason)
          throw Error(Fault::unreachable, "the store is frozen: " + one_line(*head.frozen));
        // Made now as well, so that a missing password shows before anything is frozen.
        Proposal last = finish(head);
        is_needed = head.frozen || head.is_packed() != to_packed;
        return is_needed ? freeze(index) : std::move(last);
      },
      patience);
  if (!is_needed) return;
  const ObjectId frozen_at = index.position().value().commit;

  auto pending = pending_records(to_packed, publisher.list_record_refs(std::nullopt, patience), index);
  for (size_t count = HostLimits::of(address).refs_per_push; !pending.empty();) {
    git::PackWriter pack;
    // Moves nothing, but fails once another machine has taken over.
    std::vector<git::RefUpdate> updates{{log::kAppliedRef, frozen_at, frozen_at}};
    auto record = pending.end();
    while (record != pending.begin() && updates.size() <= count) {
      --record;
      git::add_updates(record->second, to_packed ? git::Refs() : refs_of(record->first, pack), updates);
    }
    const Refused refused = publisher.push_refs(updates, pack.finish(), patience);
    if (refused && count == 1)
      throw Error(Fault::refused, "the repository refuses pushes, and the store stays frozen: " + *refused);
    if (refused) count = std::max<size_t>(1, std::min(count, updates.size() - 1) / 2);
    if (!refused) pending.erase(record, pending.end());
  }

  publisher.revise(
      [&](const log::Head& head) -> std::optional<Proposal> {
        if (index.position().value().commit != frozen_at)
          throw Error(Fault::unreachable, "another machine has taken over the change of layout");
        Proposal proposal = finish(head);
        proposal.frozen.emplace();
        return proposal;
      },
      patience);
}

}  // namespace gitkv::publish
