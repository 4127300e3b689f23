#pragma once

#include <set>

#include "engine/publish/committer.h"

namespace gitkv::publish {

/// Finds the records that were changed, added or deleted with plain git, and turns them into writes.
class HandEdits {
 public:
  HandEdits(local::State& state, git::Remote& remote) : state_(state), remote_(remote) {}

  /// The records whose refs in `listed`, a listing of all, aren't those that the index expects. Only a hint: a push
  /// under way makes suspects too.
  std::set<Uuid> suspects(const RecordRefs& listed);

  /// What would bring the log into line with `listed`, the refs of `records`; empty if it is. It is right only if the
  /// marker was at the tip before they were listed, and the tip hasn't moved when it is committed.
  Proposal propose(const std::set<Uuid>& records, const RecordRefs& listed, const Patience& patience);

 private:
  bool differs(const std::optional<Entry>& logged, const Uuid& uuid, const git::Refs& actual);
  /// As `read_record`, for each of the branches whose objects the repository still has.
  std::map<Uuid, std::optional<Change>> read_records(const std::multimap<ObjectId, Uuid>& branches,
                                                     const Patience& patience);
  /// The put that `commit` amounts to, if it is a record whose key yields `uuid`.
  std::optional<Change> read_record(const git::PackReader& pack, ObjectId commit, const Uuid& uuid);

  local::State& state_;
  git::Remote& remote_;
};

}  // namespace gitkv::publish
