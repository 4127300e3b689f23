#include "engine/read/history_loader.h"

#include <fmt/core.h>

namespace gitkv::read {

using namespace std::chrono_literals;

Error not_retained(const log::Head& head) {
  return {Fault::not_retained,
          fmt::format("the history before revision {} is no longer retained", head.retained_from.number)};
}

log::Position HistoryLoader::tip() {
  std::optional<log::Position> position = state_.index.position();
  if (!position) throw Error(Fault::no_store, "the store has no log, and so no history; start one with `gitkv init`");
  return std::move(*position);
}

bool HistoryLoader::covers(const std::function<bool(const log::Head&)>& is_enough) {
  const std::optional<log::Position> reached = state_.versions.position();
  return reached && (is_enough(reached->head) || reached->commit == tip().commit);
}

void HistoryLoader::load(const Patience& patience) {
  for (bool loaded = false; !loaded;) {
    const std::optional<log::Position> known = state_.versions.position();
    follower_.refresh(patience);
    const ObjectId commit = tip().commit;
    if (known && known->commit == commit) return;
    const log::Selection selection{.past = true, .times = true};
    const log::Slice slice = known ? log::Slice(remote_, commit, *known, selection, patience)
                                   : log::Slice(remote_, commit, Revision(), selection, patience);
    state_.database.transact([&] {
      const std::optional<log::Position> reached = state_.versions.position();
      const bool is_unchanged = reached ? known && known->commit == reached->commit : slice.is_whole();
      if (!is_unchanged || slice.tip().head.epoch != tip().head.epoch) return;
      if (slice.is_whole()) state_.versions.forget();
      Revision revision = slice.outline().first;
      for (const Time time : slice.outline().times) {
        if (slice.is_whole() || revision > known->head.revision) state_.versions.add_revision(revision, time);
        revision = revision.next();
      }
      slice.for_each_entry([&](const Entry& entry) { state_.versions.add(entry); });
      state_.versions.set_position(slice.tip());
      loaded = true;
    });
  }
}

History HistoryLoader::current(const Patience& patience) {
  if (!covers([](const log::Head& /*head*/) { return false; })) load(patience);
  return history_;
}

void HistoryLoader::cover(Revision revision, const Patience& patience) {
  if (revision > tip().head.revision) follower_.refresh(patience);
  if (!covers([&](const log::Head& head) { return head.revision >= revision; })) load(patience);
  const log::Head head = tip().head;
  if (revision > head.revision)
    throw Error(Fault::invalid, fmt::format("the store is only at revision {}", head.revision.number));
  if (revision < head.retained_from) throw not_retained(head);
}

Moment HistoryLoader::resolve(const When& when, const Patience& patience) {
  if (const Time* time = std::get_if<Time>(&when)) return resolve(*time, patience);
  const Revision revision = std::get<Revision>(when);
  cover(revision, patience);
  return {revision, ExpiryDay::of(history_.time_of(revision))};
}

Moment HistoryLoader::resolve(Time time, const Patience& patience) {
  // Unless the log has gone past that time, there may be more to come before it.
  if (tip().head.time <= time && follower_.last_look() <= time) {
    const Duration ahead = time - wall_time();
    if (ahead > 0s && ahead <= 2s) patience.sleep(ahead + 1ms);
    follower_.refresh(patience);
    if (ahead > 2s && time - tip().head.time > 1s) throw Error(Fault::invalid, iso_time(time) + " is in the future");
  }
  if (!covers([&](const log::Head& head) { return head.time > time && head.time <= tip().head.time; })) load(patience);
  const Revision revision = history_.revision_at(time);
  cover(revision, patience);
  return {revision, ExpiryDay::of(time)};
}

}  // namespace gitkv::read
