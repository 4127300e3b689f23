#pragma once

#include <optional>

#include "engine/git/remote.h"
#include "engine/local/state.h"
#include "engine/log/apply.h"
#include "engine/log/slice.h"

namespace gitkv::read {

/// One look at the repository.
struct Seen {
  /// The refs that start with the log's name.
  git::Refs refs;
  /// Nothing if it has no log yet.
  std::optional<log::Position> tip;

  [[nodiscard]] ObjectId ref(std::string_view name) const { return git::target(refs, name); }
  /// Whether the records' refs are known to be as the tip has them.
  [[nodiscard]] bool is_settled() const { return ref(log::kAppliedRef) == ref(log::kLogRef); }
};

/// Lists the refs that start with the log's name, for a reader whose index is at the commit `known`. It may leave out
/// all but the log's own.
using RefLister = std::function<git::Refs(ObjectId known)>;

/// Keeps the index and the outbox in step with the log. Safe for many threads and processes.
class LogFollower {
 public:
  LogFollower(local::State& state, git::Remote& remote) : state_(state), remote_(remote) {}

  /// Catches up, which is one small request if nothing has changed. The index is then at the returned tip, or later.
  Seen refresh(const Patience& patience);
  Seen refresh(const RefLister& list, const Patience& patience);
  git::Refs list_log_refs(const Patience& patience) { return remote_.list_refs({log::kLogRef}, patience); }

  /// Takes in a revision that this process pushed, without fetching it back. Its writes end at `last_change`.
  void adopt(const log::Position& pushed, const log::Applied& applied, const log::Erasure& erasure,
             local::ChangeId last_change);
  bool index_is_at(ObjectId commit);
  /// This process has seen all that was published before this time.
  [[nodiscard]] Time last_look() const { return last_look_; }

 private:
  Seen catch_up(const RefLister& list, const Patience& patience);
  [[nodiscard]] log::Slice fetch(ObjectId tip, const std::optional<log::Position>& known, const Patience& patience);
  void take_in(const log::Slice& slice, Revision known);
  /// The published values that queued renames are moving, and that the history at `tip` no longer has.
  std::set<ObjectId> erased_in_transit(ObjectId tip, const Patience& patience);
  /// A rename must not publish again what has been erased.
  void drop_renames_of(std::set<ObjectId> erased);
  [[nodiscard]] Error lost_log(const std::string& cause) const;

  local::State& state_;
  git::Remote& remote_;
  std::atomic<Time> last_look_{};
};

}  // namespace gitkv::read
