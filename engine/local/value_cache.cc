#include "engine/local/value_cache.h"

#include <limits>

namespace gitkv::local {
namespace {

constexpr std::string_view kKeptNote = "cache kept through";

}  // namespace

bool ValueCache::has(const Value& value) {
  return database_.number("SELECT 1 FROM cached WHERE blob = ? AND size = ?", value.blob, value.size) != 0;
}

std::optional<std::string> ValueCache::get(const Value& value) {
  std::string bytes;
  if (auto rows = database_.query("SELECT bytes FROM cached WHERE blob = ? AND size = ?", value.blob, value.size);
      rows.next()) {
    bytes = rows.bytes(0);
  } else if (value.size != 0) {
    return std::nullopt;
  }
  if (Value::of(bytes) == value) return bytes;
  database_.execute("DELETE FROM cached WHERE blob = ? AND size = ?", value.blob, value.size);
  return std::nullopt;
}

void ValueCache::put(const Value& value, std::string_view bytes) {
  if (has(value)) return;
  database_.execute("INSERT OR IGNORE INTO cached (blob, size, bytes) VALUES (?, ?, ?)", value.blob, value.size, bytes);
  unchecked_bytes_ += value.size;
}

void ValueCache::put_all(const std::vector<std::pair<Value, Bytes>>& values) {
  database_.transact([&] {
    for (const auto& [value, bytes] : values) put(value, *bytes);
  });
}

void ValueCache::keep_present() { notes_.set_number(kKeptNote, database_.number("SELECT max(id) FROM cached")); }

void ValueCache::keep_all() { notes_.set_number(kKeptNote, std::numeric_limits<int64_t>::max()); }

void ValueCache::trim() {
  if (unchecked_bytes_ > bytes_max_ / 8) trim_finally();
}

void ValueCache::trim_finally() {
  if (unchecked_bytes_.exchange(0) == 0 || database_.used_bytes() <= bytes_max_) return;
  if (static_cast<uint64_t>(database_.number("SELECT sum(size) FROM cached")) <= bytes_max_) return;
  database_.transact([&] { evict(); });
  database_.shrink();
}

void ValueCache::drop_unused() {
  database_.transact([&] {
    // Whole pages that are freed may be reused, half overwritten, before the file shrinks.
    database_.run_script("PRAGMA secure_delete = ON");
    database_.execute("DELETE FROM cached WHERE id IN (SELECT id FROM evictable WHERE NOT in_use)");
    database_.run_script("PRAGMA secure_delete = FAST");
  });
}

void ValueCache::evict() {
  // Newest and most useful first; what doesn't fit goes, with some room to spare so that this isn't needed again soon.
  Database::Rows rows = database_.query("SELECT id, size, in_use FROM evictable ORDER BY in_use DESC, id DESC");
  const int64_t kept_through = notes_.number(kKeptNote);
  std::vector<int64_t> evicted;
  for (uint64_t kept_bytes = 0; rows.next();) {
    const bool in_use = rows.integer(2) != 0;
    if (in_use && rows.integer(0) <= kept_through) continue;
    if (kept_bytes + rows.integer(1) <= (in_use ? bytes_max_ : bytes_max_ / 2)) {
      kept_bytes += rows.integer(1);
    } else {
      evicted.push_back(rows.integer(0));
    }
  }
  for (const int64_t id : evicted) database_.execute("DELETE FROM cached WHERE id = ?", id);
}

}  // namespace gitkv::local
