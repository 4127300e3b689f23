#pragma once

#include <atomic>
#include <memory>

#include "engine/relay/batch.h"

namespace gitkv::relay {

/// What became of a batch.
struct Outcome {
  [[nodiscard]] std::string json() const;

  /// The log has a receipt for each of its writes.
  bool is_published = false;
  /// Those of them that didn't happen: a condition failed, or there was a reason to reject them.
  std::vector<WriteId> refused;
  std::map<WriteId, std::string> rejected;
};

/// A batch that a publisher has in hand.
struct Parcel {
  Batch batch;
  /// About the memory that it takes.
  uint64_t weight = 0;
  /// Since when it has waited for the write that it comes after.
  std::optional<Instant> held_since;
  /// A write of it that the host won't take, and why.
  std::map<WriteId, std::string> rejections;

  /// The publisher has no more use for it. Any thread may ask, and then read `outcome`.
  std::atomic<bool> is_finished = false;
  Outcome outcome;
};

using Parcels = std::vector<std::shared_ptr<Parcel>>;

}  // namespace gitkv::relay
