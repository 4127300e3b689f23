#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "engine/store.h"

namespace gitkv::serve {

/// The log's changes, for any number of watchers at the cost of one. It follows the store's upkeep, and so adds no
/// polling of the repository.
class Feed {
 public:
  /// All the changes in a range of revisions, in order.
  struct Batch {
    Revision after;
    Revision through;
    std::vector<Entry> entries;
    /// Set if an erasure may have removed some.
    std::optional<std::string> warning;
    Instant fetched;
  };

  explicit Feed(Store& store) : store_(store) {}

  /// The last revision that this machine has read.
  Revision tip();
  /// A batch that holds the revision after `reached`, and may start earlier; null if there is no such revision yet.
  /// Throws Fault::not_retained if it has been erased.
  std::shared_ptr<const Batch> next(Revision reached);

 private:
  std::shared_ptr<const Batch> fetch(Revision after, Revision tip);

  Store& store_;

  std::mutex tip_mutex_;
  std::optional<uint64_t> version_;
  Revision tip_;

  /// Held while fetching. Those who wait for it are waiting for the same changes.
  std::mutex batches_mutex_;
  std::deque<std::shared_ptr<const Batch>> batches_;
  std::optional<Error> failure_;
  Instant failure_stands_until_;
};

}  // namespace gitkv::serve
