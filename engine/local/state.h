#pragma once

#include "engine/local/drafts.h"
#include "engine/local/versions.h"

namespace gitkv::local {

/// All that this machine keeps for one store. It is one database, so that a write moves from the outbox to the index
/// in one transaction, and any number of processes can share it.
struct State {
  State(const Path& path, uint64_t cache_bytes_max);

  void note_erasure() { cache.note_erasure(); }
  /// Drops the erased values, and what the database's files still hold of them. Call it outside any transaction.
  void scrub_if_due();

  /// This process, among the store's writers.
  const std::string writer;
  const StateDirectory directory;
  Database database;
  Notes notes{database};
  Safeguards safeguards{database, notes};
  Index index{database, notes, safeguards};
  Versions versions{database, notes};
  ValueCache cache;
  Outbox outbox{database, notes, index, cache, writer};
  Drafts drafts{database, notes, index, outbox, directory, writer};
};

}  // namespace gitkv::local
