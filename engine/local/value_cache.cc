#include "engine/local/value_cache.h"

#include <limits>
#include <utility>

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
  const auto load = [&] {
    if (ValueFiles::suits(value)) bytes = files_.read(value).value_or("");
    return Value::of(bytes) == value;
  };
  if (load()) return bytes;
  bool is_mended = false;
  database_.transact([&] {
    // A write may have just brought the file afresh, and needs it.
    is_mended = load();
    if (!is_mended) database_.execute("DELETE FROM cached WHERE blob = ? AND size = ?", value.blob, value.size);
  });
  return is_mended ? std::move(bytes) : std::optional<std::string>();
}

void ValueCache::add(const Value& value, std::string_view bytes, bool durably) {
  const bool is_large = ValueFiles::suits(value);
  const auto insert = [&] {
    // A file that is there already may not have been flushed.
    if (is_large && (durably || !has(value))) files_.write(value, bytes, durably);
    if (database_.execute("INSERT INTO cached (blob, size, bytes) VALUES (?, ?, ?) ON CONFLICT DO NOTHING", value.blob,
                          value.size, is_large ? std::optional<std::string_view>() : bytes) > 0)
      unchecked_bytes_ += value.size;
  };
  database_.transact(std::ref(insert));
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
  if (unchecked_bytes_.exchange(0) == 0 || (database_.used_bytes() <= bytes_max_ && files_.is_empty())) return;
  const bool is_over = static_cast<uint64_t>(database_.number("SELECT sum(size) FROM cached")) > bytes_max_;
  if (is_over) database_.transact([&] { evict(); });
  sweep_files();
  if (is_over) database_.shrink();
}

void ValueCache::sweep_files() {
  const auto is_wanted = [&](const Path& file) {
    const std::optional<ObjectId> blob = ObjectId::from_hex(file.filename().native());
    return blob && database_.number("SELECT 1 FROM cached WHERE blob = ?", *blob) != 0;
  };
  std::vector<Path> unwanted = files_.list();
  std::erase_if(unwanted, is_wanted);
  if (unwanted.empty()) return;
  // A power cut must not bring back a queued write whose file has gone.
  database_.sync_all();
  database_.transact([&] {
    for (const Path& file : unwanted) {
      if (!is_wanted(file)) ValueFiles::remove(file);
    }
  });
}

void ValueCache::drop_unused() {
  database_.transact([&] {
    // Whole pages that are freed may be reused, half overwritten, before the file shrinks.
    database_.run_script("PRAGMA secure_delete = ON");
    database_.execute("DELETE FROM cached WHERE id IN (SELECT id FROM evictable WHERE NOT in_use)");
    database_.run_script("PRAGMA secure_delete = FAST");
  });
  sweep_files();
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
