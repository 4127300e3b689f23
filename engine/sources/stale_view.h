#pragma once

#include "engine/local/state.h"
#include "engine/log/slice.h"
#include "engine/status.h"

namespace gitkv::sources {

/// Revisions that only a cache has told of. They are laid over the index for readers, and leave its position, its
/// published entries and the outbox alone; so nothing is acknowledged, collected or derived because of them.
class StaleView {
 public:
  explicit StaleView(local::State& state) : state_(state) {}

  /// Where the view stands if there is one, and otherwise the index.
  std::optional<log::Position> shown();
  /// Nothing unless there is a view.
  std::optional<Stale> status();

  /// Shows what `slice` adds to the commit `from`, unless something else is shown by now.
  void extend(ObjectId from, const log::Slice& slice, const std::string& source);
  /// For when the repository itself has answered.
  void drop();
  /// The same, for when its answer is `head`. If history has been erased meanwhile, what was read of it goes too.
  void give_way_to(const log::Head& head);

 private:
  local::State& state_;
};

}  // namespace gitkv::sources
