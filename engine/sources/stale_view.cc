#include "engine/sources/stale_view.h"

namespace gitkv::sources {
namespace {

constexpr std::string_view kPositionNote = "stale position";
/// The view exists for as long as this note does.
constexpr std::string_view kSourceNote = "stale source";

}  // namespace

std::optional<log::Position> StaleView::shown() {
  std::optional<log::Position> confirmed = state_.index.position();
  std::optional<log::Position> stale = state_.notes.position(kPositionNote);
  return stale && (!confirmed || stale->head.revision > confirmed->head.revision) ? stale : confirmed;
}

std::optional<Stale> StaleView::status() {
  const std::optional<std::string> source = state_.notes.get(kSourceNote);
  const std::optional<log::Position> position = source ? state_.notes.position(kPositionNote) : std::nullopt;
  if (!position) return std::nullopt;
  return Stale{position->head.revision, *source};
}

void StaleView::extend(ObjectId from, const log::Slice& slice, const std::string& source) {
  local::Index& index = state_.index;
  const auto show = [&](const Entry& entry) {
    if (index.last_change(entry.key.uuid()) == 0) index.set_queued(entry, 0);
  };
  state_.database.transact([&] {
    if (shown().value_or(log::Position()).commit != from) return;
    state_.safeguards.learn_for_now(slice.tip().head);
    if (slice.is_whole()) {
      index.show_unlogged({});
      index.for_each_published([&](const Entry& entry) { show(Entry(entry.key)); });
    }
    slice.for_each_entry(show);
    state_.notes.set_position(kPositionNote, slice.tip());
    state_.notes.set(kSourceNote, source);
  });
}

void StaleView::drop() {
  if (!state_.notes.get(kSourceNote)) return;
  state_.database.transact([&] {
    state_.index.show_unlogged({});
    state_.safeguards.unlearn();
    state_.notes.set(kPositionNote, std::nullopt);
    state_.notes.set(kSourceNote, std::nullopt);
  });
}

void StaleView::give_way_to(const log::Head& head) {
  const std::optional<log::Position> stale = state_.notes.position(kPositionNote);
  if (stale && stale->head.epoch != head.epoch) state_.note_erasure();
  drop();
}

}  // namespace gitkv::sources
