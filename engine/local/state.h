#pragma once

#include "engine/local/drafts.h"
#include "engine/local/listing.h"

namespace gitkv::local {

/// All that this machine keeps for one store. It is one database, so that a write moves from the outbox to the index
/// in one transaction, and any number of processes can share it.
struct State {
  State(const Path& path, uint64_t cache_bytes_max);

  /// This process, among the store's writers.
  const std::string writer;
  const StateDirectory directory;
  Database database;
  Notes notes{database};
  Index index{database, notes};
  Listing listing{database};
  ValueCache cache;
  Outbox outbox{database, notes, index, cache, writer};
  Drafts drafts{database, cache, outbox, writer};
};

}  // namespace gitkv::local
