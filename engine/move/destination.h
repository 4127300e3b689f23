#pragma once

#include <set>
#include <span>

#include "engine/move/source.h"
#include "engine/publish/host.h"

namespace gitkv::move {

/// A repository that a store is being moved into.
///
/// Its first ref is a marker, which keeps readers and writers away until it has the log, and the log comes last. The
/// marker also holds the values that are sent ahead of their refs, since one commit may reach more than fits a push.
/// Each method goes by what the repository has, so it can be run again after any failure.
class Destination {
 public:
  /// `move` names the marker. Only a run that gives the same name can go on with this one. Unless the repository
  /// `is_ours` alone, a branch or tag that the store lacks may be somebody's, and stays.
  Destination(const Address& address, const std::string& move, Source& source, bool is_ours = false);

  [[nodiscard]] git::Remote& remote() { return remote_; }
  [[nodiscard]] const std::string& marker() const { return marker_; }
  /// After `open`, an update that moves nothing, and fails a push to the source. Nothing if it lacks the marker.
  /// Git would skip an update to an object that the source lacks, and make the others, even in an atomic push.
  std::optional<git::RefUpdate> proof(const Patience& patience);
  /// Throws Fault::exists unless it is empty or marked, as all that follow do.
  void require_vacant(const Patience& patience) { look(patience); }

  /// Gives it the snapshot's refs, all but the log, and checks each. A log that it has must be the snapshot's.
  /// Throws Fault::exists rather than overwrite what somebody else has pushed.
  void fill(const Snapshot& snapshot, const Patience& patience);
  /// After `fill`, adds the log, which makes it a store.
  void open(const Snapshot& snapshot, const Patience& patience);
  /// Moves these refs, if they are where the updates say. Throws Fault::refused if they aren't.
  void amend(const std::vector<git::RefUpdate>& updates, const Patience& patience);
  /// Removes the marker. No method changes the repository after that.
  void unmark(const Patience& patience);

  [[nodiscard]] uint64_t pushes() const { return pushes_; }
  [[nodiscard]] uint64_t bytes_sent() const { return bytes_sent_; }

 private:
  /// Notes where the marker and the log are, and returns the movable refs.
  git::Refs look(const Patience& patience);
  /// What is left to do for `fill`, in order.
  std::vector<git::RefUpdate> differences(const git::Refs& actual, const Snapshot& snapshot, const Patience& patience);
  /// Makes the updates, in as many pushes as the host needs.
  void send(std::span<const git::RefUpdate> updates, const git::Refs& actual, const Patience& patience);
  /// What the updates need and the repository lacks.
  std::vector<Object> lacking(std::span<const git::RefUpdate> updates, const Patience& patience);
  /// Sends blobs from the end of `objects` under the marker, and drops them, until the rest fits one push.
  void send_ahead(std::vector<Object>& objects, const Patience& patience);
  /// Moves the marker to a new commit that holds `blobs`.
  std::optional<std::string> mark(std::span<const Object> blobs, const Patience& patience);
  /// One push. If it fails, later ones are smaller; a refusal is returned, unless nothing smaller is possible.
  std::optional<std::string> push(std::vector<git::RefUpdate> updates, std::span<const Object> objects,
                                  std::vector<ObjectId> more, const Patience& patience);
  bool shrink(size_t refs, std::span<const Object> objects);

  git::Remote remote_;
  Source& source_;
  const std::string marker_;
  const bool is_ours_;
  publish::Pacer pacer_;
  publish::BatchSizer ref_limit_;
  publish::BatchSizer byte_limit_;

  ObjectId marker_at_;
  ObjectId log_at_;
  /// The objects that its refs are known to reach.
  std::set<ObjectId> present_;
  uint64_t pushes_ = 0;
  uint64_t bytes_sent_ = 0;
};

}  // namespace gitkv::move
