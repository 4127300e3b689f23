#pragma once

#include <optional>
#include <vector>

#include "engine/git/remote.h"
#include "engine/log/apply.h"
#include "engine/log/erasure.h"

namespace gitkv::log {

/// How long the tail may grow before it is folded into the checkpoint. It bounds what a new reader must fetch.
struct TailLimit {
  uint64_t revisions = 256;
  uint64_t bytes = 512 << 10;
};

/// The head of the revision after `last`, or of a new store's first, before anything has been applied.
///
/// Its time is the host's if that is known, and otherwise `own_time`. It is no earlier than the last revision's,
/// unless that one has plainly been stamped by a clock that ran ahead.
Head next_head(const std::optional<Position>& last, Time own_time, const std::optional<git::HostTime>& host);

/// Builds the commits of the revision `head`, in which `applied` happened. `new_values` are those of its blobs that no
/// earlier revision keeps. A checkpoint, which is due when the tail is full or something is erased, reads what it
/// rewrites from `remote`, and so does every eighth revision, for its digest.
Position write_revision(Head head, const Applied& applied, const std::vector<ObjectId>& new_values,
                        const Erasure& erasure, TailLimit limit, git::ObjectBuilder& objects, git::Remote& remote,
                        const Patience& patience);

/// Builds the commit of `head` from its two files. `changes` is empty if it has no such file.
ObjectId log_commit(const Head& head, std::string_view head_text, std::string_view changes,
                    git::ObjectBuilder& objects);

/// Given the weights of the runs, oldest first, the number of them that go into each run of the next checkpoint.
///
/// Neighbours merge once together they weigh at most three times all that is newer. So the number of runs, and how
/// often an entry is rewritten, grow with the logarithm of the history; and a reader that is behind never fetches
/// much more than it missed.
std::vector<size_t> plan_merges(const std::vector<uint64_t>& weights);

}  // namespace gitkv::log
