#pragma once

#include <mutex>

#include "engine/store.h"

namespace gitkv::fs {

/// Notices a scan such as `grep -r`, a listing and then reads in quick succession, and fetches its values in bulk.
/// Safe for many threads.
class ReadAhead {
 public:
  explicit ReadAhead(Store& store) : store_(store) {}

  void note_listed(size_t files);
  /// As Store::read.
  Bytes read(const Record& record, const Patience& patience);

 private:
  void end_scan_if_idle();
  /// Returns how many records to fetch along with one that was not cached.
  size_t note_read(bool was_cached);
  void fetch_from(const Record& record, size_t count, const Patience& patience);

  Store& store_;
  std::mutex mutex_;
  // Of the present scan.
  Instant last_active_;
  bool has_listed_ = false;
  size_t listed_unfetched_ = 0;
  size_t hits_ = 0;
  size_t misses_ = 0;
};

}  // namespace gitkv::fs
