#include "fs/read_ahead.h"

#include <algorithm>
#include <utility>

namespace gitkv::fs {

void ReadAhead::note_listed(size_t files) {
  const std::scoped_lock lock(mutex_);
  end_scan_if_idle();
  has_listed_ = true;
  listed_unfetched_ += files;
}

Bytes ReadAhead::read(const Record& record, const Patience& patience) {
  Bytes bytes = store_.read_cached(record);
  if (const size_t count = note_read(bytes != nullptr); count > 0) fetch_from(record, count, patience);
  if (bytes) return bytes;
  bytes = store_.read(record, patience);
  const std::scoped_lock lock(mutex_);
  last_active_ = now();
  return bytes;
}

void ReadAhead::end_scan_if_idle() {
  constexpr std::chrono::milliseconds kPauseMax{500};
  if (now() - std::exchange(last_active_, now()) <= kPauseMax) return;
  has_listed_ = false;
  listed_unfetched_ = hits_ = misses_ = 0;
}

size_t ReadAhead::note_read(bool was_cached) {
  constexpr size_t kMissesOfAScan = 3;
  constexpr size_t kCountMax = 4000;
  const std::scoped_lock lock(mutex_);
  end_scan_if_idle();
  ++(was_cached ? hits_ : misses_);
  if (was_cached || !has_listed_ || misses_ < kMissesOfAScan) return 0;
  // A tree is listed a directory at a time, so what has paid off so far counts too.
  const size_t count = std::min(kCountMax, listed_unfetched_ + 8 * hits_);
  listed_unfetched_ -= std::min(listed_unfetched_, count);
  return count;
}

void ReadAhead::fetch_from(const Record& record, size_t count, const Patience& patience) {
  constexpr uint64_t kBytesMax = 16 << 20;
  const Catalog catalog = store_.present();
  std::vector<Value> values{record.value};
  uint64_t bytes = 0;
  // Those that follow it; and past the end the first, for a scan in another order than ours.
  for (const std::optional<Key>& after : {std::optional(record.key), std::optional<Key>()}) {
    for (const Record& next : catalog.page("", after, count + 1 - values.size())) {
      if (bytes + next.value.size > kBytesMax) continue;
      bytes += values.emplace_back(next.value).size;
    }
  }
  try {
    store_.prefetch(values, patience);
  } catch (const Error& error) {
    // The one that is wanted may be had where the rest can't.
    if (error.fault() == Fault::interrupted) throw;
    const std::scoped_lock lock(mutex_);
    has_listed_ = false;
  }
}

}  // namespace gitkv::fs
