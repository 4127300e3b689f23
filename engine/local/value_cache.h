#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/text.h"
#include "engine/local/notes.h"
#include "engine/local/value_files.h"
#include "engine/record/entry.h"

namespace gitkv::local {

/// Values on this machine's disk, each once: those that were fetched, and those that queued writes need.
class ValueCache {
 public:
  ValueCache(Database& database, Notes& notes, Path large_values, uint64_t bytes_max)
      : database_(database), notes_(notes), files_(std::move(large_values)), bytes_max_(bytes_max) {}

  [[nodiscard]] uint64_t bytes_max() const { return bytes_max_; }

  bool has(const Value& value);
  /// Nothing if it is missing. Bytes that no longer match their hash are dropped, and count as missing.
  std::optional<std::string> get(const Value& value);
  /// For values that can be had again.
  void put(const Value& value, std::string_view bytes) { add(value, bytes, false); }
  void put_all(const std::vector<std::pair<Value, Bytes>>& values);
  /// For a value that a queued write needs: it is as durable as the transaction.
  void pin(const Value& value, std::string_view bytes) { add(value, bytes, true); }

  /// Exempts what is here now from the limit, for as long as a record has it as its value.
  void keep_present();
  /// The same for what is yet to come, until `keep_present`.
  void keep_all();
  /// Says that values may have become free to evict.
  void note_unpinned(uint64_t bytes) { unchecked_bytes_ += bytes; }
  /// Evicts down to the limit, if enough has been added to make a look worthwhile: first values that no record has,
  /// then the oldest. What a queued write needs is neither counted nor evicted.
  void trim();
  /// As `trim`, for the last time: it looks if anything was added at all.
  void trim_finally();
  /// Drops the values that no record has now, and no queued write needs.
  void drop_unused();
  /// Says that values have been erased or encrypted, so that State::scrub_if_due must drop their bytes.
  void note_erasure() { notes_.set_number(kScrubNote, -1); }
  /// The last queued change at the first scrub after that, or -1 before it.
  static constexpr std::string_view kScrubNote = "scrub after";

 private:
  void add(const Value& value, std::string_view bytes, bool durably);
  void evict();
  /// Removes the files that no row names.
  void sweep_files();

  Database& database_;
  Notes& notes_;
  ValueFiles files_;
  uint64_t bytes_max_;
  std::atomic<uint64_t> unchecked_bytes_ = 0;
};

}  // namespace gitkv::local
