#pragma once

#include <functional>

#include "engine/publish/batch.h"
#include "engine/relay/ledger.h"
#include "engine/relay/parcel.h"

namespace gitkv::relay {

/// The store as of the revision that a plan builds on.
struct Records {
  std::function<std::optional<Entry>(const Uuid&)> find;
  /// Whether the key's history has the value.
  std::function<bool(const Uuid&, const Value&)> has_had;
  /// Null if the store has no password.
  const crypto::WrappedKeys* keys = nullptr;
};

/// The relayed writes for one revision.
struct Plan {
  std::vector<Write> writes;
  std::map<ObjectId, Bytes> contents;
  size_t changes = 0;  ///< Before folding.
  /// Where the first write came from.
  std::shared_ptr<Parcel> first_parcel;
};

/// The range of a batch's writes that are yet to be applied. It is empty once the batch is of no more use.
struct Remainder {
  static Remainder of(const Batch& batch, const Ledger& ledger);

  size_t start = 0;
  size_t end = 0;
};

/// Takes as much as `limit` allows from `parcels`, oldest first: each write once, and after those that it follows. A
/// batch stays in one revision unless it is too large for any. Parcels that must wait get `held_since`.
///
/// A write is planned as a rejection if it names a value which is neither carried nor in the store, would erase without
/// a signature, would overfill a key's xattrs, or would take too much memory.
Plan plan_revision(const Parcels& parcels, const Ledger& ledger, const Records& records, publish::BatchLimit limit);

}  // namespace gitkv::relay
