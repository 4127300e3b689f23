#pragma once

#include <optional>
#include <vector>

#include "engine/base/error.h"
#include "engine/log/fetched_runs.h"

namespace gitkv::log {

/// The repository's log is not a continuation of the one that a reader knows.
class Diverged : public Error {
 public:
  explicit Diverged(const std::string& message) : Error(Fault::damaged, message) {}
};

/// What the commits since a checkpoint may come to.
constexpr git::PackLimits kTailLimits{.object_bytes = 4 << 20};

/// Throws Fault::damaged unless `commit` is in the pack, and has a head.
Head read_head(const git::PackReader& pack, ObjectId commit);

/// The log after some revision, fetched from the repository: the tail, and the runs that reach past that revision.
/// Once built, it needs no network.
class Slice {
 public:
  /// Everything after the revision `after`.
  Slice(git::Fetcher& remote, ObjectId tip, Revision after, Selection selection, const Patience& patience);
  /// What a reader at `known` lacks. Throws Diverged unless `tip` continues that very log.
  Slice(git::Fetcher& remote, ObjectId tip, const Position& known, Selection selection, const Patience& patience);

  [[nodiscard]] const Position& tip() const { return tip_; }
  /// Whether it starts at the beginning, so that whatever else a reader holds is void.
  [[nodiscard]] bool is_whole() const { return after_ == Revision(); }

  /// Each key's entries come oldest first. Without Selection::past, superseded ones may be left out.
  void for_each_entry(const EntrySink& sink) const;
  /// The times and receipts that were selected. They may start earlier than the entries. Digests have none.
  [[nodiscard]] const History& outline() const { return outline_; }
  /// The entries, in the order in which they happened.
  [[nodiscard]] std::vector<Entry> entries() const;

 private:
  void read_tip(ObjectId commit);
  void continue_from(git::Fetcher& remote, ObjectId tip, const Position& known, Selection selection,
                     const Patience& patience);
  /// Returns the commit that precedes the part of the tail that it read.
  ObjectId read_tail(git::Fetcher& remote, Selection selection, const Patience& patience);
  void read_digests();
  void for_each_digested(const EntrySink& sink) const;
  /// Whether digests were read, and give the revision `known` its own time.
  [[nodiscard]] bool digests_continue(const Head& known) const;

  git::PackReader pack_;
  Position tip_;
  Revision after_;
  std::optional<std::set<Uuid>> only_;
  std::vector<Digest> digests_;
  std::vector<ObjectId> changes_;  ///< The tail's files, oldest first.
  std::optional<FetchedRuns> runs_;
  History outline_;
};

}  // namespace gitkv::log
