#include "engine/read/log_follower.h"

#include "engine/base/buffer.h"
#include "engine/base/error.h"
#include "engine/base/pipeline.h"
#include "engine/base/text.h"
#include "engine/log/guards.h"
#include "engine/sources/stale_view.h"

namespace gitkv::read {

Seen LogFollower::refresh(const Patience& patience) {
  return refresh([&](ObjectId /*known*/) { return list_log_refs(patience); }, patience);
}

Seen LogFollower::refresh(const RefLister& list, const Patience& patience) {
  try {
    const Time start = wall_time();
    Seen seen = catch_up(list, patience);
    sources::StaleView(state_).drop();
    last_look_ = start;
    state_.scrub_if_due();
    return seen;
  } catch (const log::Diverged& diverged) {
    sources::StaleView(state_).drop();
    throw lost_log(diverged.what());
  }
}

Seen LogFollower::catch_up(const RefLister& list, const Patience& patience) {
  while (true) {
    // Read first: if another thread moved it past the listed tip, that would look like a rewound log.
    const std::optional<log::Position> known = state_.index.position();
    const ObjectId known_commit = known ? known->commit : ObjectId();
    Seen seen{list(known_commit), known};
    const ObjectId tip = seen.ref(log::kLogRef);
    if (!tip && !log::lacks_log(remote_, patience)) continue;
    if (tip == known_commit) return seen;
    if (!tip) throw log::Diverged(std::string("the store's log, ") + log::kLogRef + ", is missing");

    std::optional<log::Slice> fetched;
    try {
      fetched.emplace(fetch(tip, known, patience));
    } catch (const Error& error) {
      // An erasure may have pruned the tip since we listed it.
      if (error.fault() != Fault::unreachable || !contains(error.what(), "not our ref") ||
          list_log_refs(patience) == seen.refs)
        throw;
      continue;
    }
    const log::Slice& slice = *fetched;
    const std::set<ObjectId> erased =
        known && slice.is_whole() ? erased_in_transit(tip, patience) : std::set<ObjectId>();
    state_.database.transact([&] {
      if (!index_is_at(known_commit)) return;
      sources::StaleView(state_).give_way_to(slice.tip().head);
      take_in(slice, known ? known->head.revision : Revision());
      drop_renames_of(erased);
    });
    if (slice.is_whole()) release_free_memory();
    seen.tip = slice.tip();
    const std::optional<log::Position> reached = state_.index.position();
    if (reached && reached->head.revision >= seen.tip->head.revision) return seen;
  }
}

log::Slice LogFollower::fetch(ObjectId tip, const std::optional<log::Position>& known, const Patience& patience) {
  const log::Selection selection{.receipts = state_.outbox.first() != 0};
  return known ? log::Slice(remote_, tip, *known, selection, patience)
               : log::Slice(remote_, tip, Revision(), selection, patience);
}

void LogFollower::take_in(const log::Slice& slice, Revision known) {
  if (slice.is_whole()) {
    state_.index.forget_log();
    state_.versions.forget();
  }
  const auto decode = [&](const log::EntrySink& sink) { slice.for_each_entry(sink); };
  const auto index = [&](const Entry& entry) { state_.index.set_published(entry); };
  slice.is_whole() ? state_.index.fill_in_bulk([&] { pipeline<Entry>(decode, index); }) : decode(index);
  state_.index.set_position(slice.tip());
  state_.outbox.acknowledge(slice.outline().receipts);
  if (slice.is_whole() && known != Revision()) state_.note_erasure();
  if (slice.outline().receipts_after <= known) return;

  // So many writers have come since that the receipt for a push whose answer we missed may be gone.
  for (auto oldest = state_.outbox.peek(1); !oldest.empty() && oldest.front().id <= state_.outbox.sent_through();
       oldest = state_.outbox.peek(1)) {
    state_.outbox.reject(oldest.front().write, "it was sent too long ago to tell whether it arrived");
  }
}

std::set<ObjectId> LogFollower::erased_in_transit(ObjectId tip, const Patience& patience) {
  std::set<Uuid> sources;
  std::set<ObjectId> blobs;
  for (const local::Queued& rename : state_.outbox.renames()) {
    const std::optional<Entry> source = state_.index.published(*rename.change.renamed_from);
    if (!source || source->value != rename.change.made_from.value_or(*rename.change.value)) continue;
    sources.insert(source->key.uuid());
    blobs.insert(source->value.blob);
  }
  if (sources.empty()) return {};
  log::Slice(remote_, tip, Revision(), {.past = true, .only = sources}, patience)
      .for_each_entry([&](const Entry& entry) { blobs.erase(entry.value.blob); });
  return blobs;
}

void LogFollower::drop_renames_of(std::set<ObjectId> erased) {
  if (erased.empty()) return;
  for (const local::Queued& rename : state_.outbox.renames()) {
    const ObjectId blob = rename.change.made_from.value_or(*rename.change.value).blob;
    // The source may have it from an earlier rename of ours, which we have only now learnt to have landed.
    const bool is_still_there = Base::of(state_.index.published(*rename.change.renamed_from)).blob == blob;
    if (!erased.contains(blob) || is_still_there) continue;
    state_.outbox.drop(rename);
    erased.insert(rename.change.value->blob);  // It may have been renamed again.
  }
}

void LogFollower::adopt(const log::Position& pushed, const log::Applied& applied, const log::Erasure& erasure,
                        local::ChangeId last_change) {
  state_.database.transact([&] {
    if (!index_is_at(pushed.head.previous)) return;
    if (!pushed.head.previous) state_.index.forget_log();

    state_.index.set_position(pushed);
    state_.outbox.acknowledge(applied.receipts, last_change, applied.entries);
    if (erasure.is_empty()) return;
    for (const Uuid& uuid : erasure.keys) state_.index.forget(uuid);
    state_.versions.erase(erasure, pushed.head.epoch);
    state_.note_erasure();
  });
}

bool LogFollower::index_is_at(ObjectId commit) {
  const std::optional<log::Position> position = state_.index.position();
  return (position ? position->commit : ObjectId()) == commit;
}

Error LogFollower::lost_log(const std::string& cause) const {
  return {Fault::damaged,
          cause + "; restore the repository, or run `gitkv repair`, which keeps the writes queued here"};
}

}  // namespace gitkv::read
