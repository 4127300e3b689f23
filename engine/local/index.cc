#include "engine/local/index.h"

#include <utility>
#include "engine/local/packing.h"

namespace gitkv::local {
namespace {

constexpr std::string_view kPositionNote = "position";

std::string on(Shelf shelf, std::string_view name) { return std::string(1, shelf).append(name); }

std::optional<ObjectId> blob_of(const Entry& entry) {
  return entry.value.blob ? entry.value.blob : std::optional<ObjectId>();
}

std::optional<uint64_t> revision_of_value(const Entry& entry) {
  return entry.value.blob ? entry.revision.number : std::optional<uint64_t>();
}

}  // namespace

std::string row_name(const Entry& entry) {
  const Key& key = entry.key;
  if (!entry.exists()) return on(kDeleted, key.uuid().key_commit.bytes());
  if (key.space() == Key::Space::conflict) return on(kConflicts, key.stored_text());
  return key.is_sealed() ? on(kUnnamed, key.uuid().key_commit.bytes()) : plain_row_name(key);
}

std::string plain_row_name(const Key& key) {
  const std::optional<std::string> string = key.string();
  if (!string) return on(kOtherJson, key.text());
  if (key.space() == Key::Space::directory) return on(kPaths, string->empty() ? "" : *string + "/");
  return on(is_path(*string) ? kPaths : kOtherStrings, *string);
}

void name_rows(Database& database, const std::function<std::optional<std::string>(Key)>& name_of) {
  const std::string shelf(1, kUnnamed);
  for (std::string from = shelf;;) {
    std::vector<std::pair<std::string, Key>> page;
    for (auto rows = database.query(R"(
             SELECT name, coalesce(queued, published) FROM records WHERE name >= ?1 AND name < ?2 UNION ALL
             SELECT name, entry FROM versions WHERE name >= ?1 AND name < ?2 ORDER BY name LIMIT 4000)",
                                    from, std::string(1, kUnnamed + 1));
         rows.next();) {
      page.emplace_back(rows.bytes(0), unpack_entry(rows.bytes(1)).key);
    }
    if (page.empty()) return;
    from = just_after(page.back().first);
    database.transact([&] {
      for (auto& [unnamed, key] : page) {
        const std::optional<std::string> name = name_of(std::move(key));
        if (!name) continue;
        database.execute("UPDATE records SET name = ? WHERE name = ?", *name, unnamed);
        database.execute("UPDATE versions SET name = ? WHERE name = ?", *name, unnamed);
      }
    });
  }
}

std::optional<int64_t> last_day(const Entry& entry) {
  return entry.expires ? entry.expires->number : std::optional<int64_t>();
}

Record read_record(const Database::Rows& rows, int column) {
  const bool queued = !rows.is_null(column + 1);
  return {unpack_entry(rows.bytes(queued ? column + 1 : column)), queued};
}

std::optional<log::Position> Index::position() { return notes_.position(kPositionNote); }

void Index::set_position(const log::Position& position) {
  safeguards_.unlearn();
  safeguards_.learn(position.head);
  notes_.set_position(kPositionNote, position);
}

std::optional<Record> Index::find(const Uuid& uuid) {
  return recent_.get(uuid, [&] {
    Database::Rows rows = database_.query("SELECT published, queued FROM records WHERE uuid = ?", uuid.key_commit);
    return rows.next() ? read_record(rows, 0) : std::optional<Record>();
  });
}

std::optional<Entry> Index::published(const Uuid& uuid) {
  Database::Rows rows = database_.query("SELECT published FROM records WHERE uuid = ?", uuid.key_commit);
  if (!rows.next() || rows.is_null(0)) return std::nullopt;
  return unpack_entry(rows.bytes(0));
}

void Index::set_published(const Entry& entry) {
  safeguards_.learn(entry);
  recent_.forget(entry.key.uuid());
  database_.execute(R"(
      INSERT INTO records (name, uuid, published, revision, blob, expires) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
      ON CONFLICT (uuid) DO UPDATE SET
        published = ?3, revision = ?4, name = iif(last_change, name, ?1), blob = iif(last_change, blob, ?5),
        expires = iif(last_change, expires, ?6), queued = iif(last_change, queued, NULL),
        last_change = nullif(last_change, 0))",
                    name_of(entry), entry.key.uuid().key_commit, pack(entry), revision_of_value(entry), blob_of(entry),
                    last_day(entry));
}

bool Index::confirm(const Entry& entry, ChangeId last_change) {
  safeguards_.learn(entry);
  recent_.forget(entry.key.uuid());
  // Its name stays, and so does its place in the index of names.
  return database_.execute(R"(
      UPDATE records SET published = ?, revision = ?, blob = ?, queued = NULL, last_change = NULL
      WHERE uuid = ? AND last_change IS nullif(?, 0) AND expires IS ? AND (name < ?) = ?)",
                           pack(entry), revision_of_value(entry), blob_of(entry), entry.key.uuid().key_commit,
                           last_change, last_day(entry), on(kDeleted, ""), entry.exists()) > 0;
}

void Index::fill_in_bulk(const std::function<void()>& fill) {
  database_.run_script("DROP INDEX records_by_name");
  fill();
  database_.run_script("CREATE INDEX records_by_name ON records (name, expires)");
}

std::string Index::name_of(const Entry& entry) const {
  std::string name = row_name(entry);
  if (name.front() != kUnnamed) return name;
  if (std::optional<std::string> disguised = name_sealed ? name_sealed(entry.key) : std::nullopt)
    return std::move(*disguised);
  // One that another process has given it stays, or that one's listing could miss it.
  Database::Rows rows =
      database_.query("SELECT name FROM records WHERE uuid = ? AND name < ?", entry.key.uuid().key_commit, name);
  return rows.next() ? std::string(rows.bytes(0)) : name;
}

void Index::forget(const Uuid& uuid) {
  recent_.forget(uuid);
  database_.execute("DELETE FROM records WHERE uuid = ? AND NOT coalesce(last_change, 0)", uuid.key_commit);
  database_.execute("UPDATE records SET published = NULL, revision = NULL WHERE uuid = ?", uuid.key_commit);
}

std::vector<Entry> Index::expired_before(ExpiryDay day, size_t count_max) {
  std::vector<Entry> entries;
  Database::Rows rows =
      database_.query("SELECT published FROM records WHERE expires < ? AND queued IS NULL", day.number);
  while (entries.size() < count_max && rows.next()) entries.push_back(unpack_entry(rows.bytes(0)));
  return entries;
}

void Index::forget_log() {
  database_.transact([&] {
    notes_.set(kPositionNote, std::nullopt);
    recent_.forget_all();
    database_.execute("DELETE FROM records WHERE NOT coalesce(last_change, 0)");
    database_.execute("UPDATE records SET published = NULL, revision = NULL");
  });
}

ChangeId Index::last_change(const Uuid& uuid) {
  return database_.number("SELECT last_change FROM records WHERE uuid = ?", uuid.key_commit);
}

void Index::set_queued(const Entry& entry, ChangeId last_change) {
  recent_.forget(entry.key.uuid());
  database_.execute(R"(
      INSERT INTO records (name, uuid, queued, last_change, blob, expires) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
      ON CONFLICT (uuid) DO UPDATE SET name = ?1, queued = ?3, last_change = ?4, blob = ?5, expires = ?6)",
                    name_of(entry), entry.key.uuid().key_commit, pack(entry), last_change, blob_of(entry),
                    last_day(entry));
}

void Index::clear_queued(const Key& key) {
  const Entry entry = published(key.uuid()).value_or(Entry(key));
  recent_.forget(key.uuid());
  database_.execute(R"(
      UPDATE records SET name = ?, published = coalesce(published, ?), blob = ?, expires = ?, queued = NULL,
        last_change = NULL
      WHERE uuid = ?)",
                    name_of(entry), pack(Entry(key)), blob_of(entry), last_day(entry), key.uuid().key_commit);
}

void Index::show_unlogged(const std::vector<Entry>& entries) {
  std::vector<Key> shown;
  for (auto rows = database_.query("SELECT queued FROM records WHERE last_change = 0"); rows.next();) {
    shown.push_back(unpack_entry(rows.bytes(0)).key);
  }
  for (const Key& key : shown) clear_queued(key);
  for (const Entry& entry : entries) {
    if (last_change(entry.key.uuid()) == 0) set_queued(entry, 0);
  }
}

std::vector<Value> Index::next_values(ValueCursor& cursor, size_t count_max) {
  const std::optional<log::Position> now = position();
  if (now && std::exchange(cursor.epoch, now->head.epoch) != now->head.epoch) cursor.row = 0;
  Database::Rows rows = database_.query(R"(
      SELECT revision, id, published FROM records WHERE revision = ?1 AND id > ?2 UNION ALL
      SELECT revision, id, published FROM records WHERE revision > ?1 ORDER BY revision, id LIMIT ?3)",
                                        cursor.revision.number, cursor.row, count_max);
  std::vector<Value> values;
  while (rows.next()) {
    cursor = {{static_cast<uint64_t>(rows.integer(0))}, rows.integer(1), cursor.epoch};
    values.push_back(unpack_entry(rows.bytes(2)).value);
  }
  return values;
}

void Index::for_each_published(const std::function<void(const Entry&)>& visit) {
  for (int64_t after = 0;;) {
    std::vector<Entry> page;
    for (Database::Rows rows = database_.query(
             "SELECT id, published FROM records WHERE id > ? AND published IS NOT NULL ORDER BY id LIMIT 1000", after);
         rows.next();) {
      after = rows.integer(0);
      page.push_back(unpack_entry(rows.bytes(1)));
    }
    if (page.empty()) return;
    for (const Entry& entry : page) visit(entry);
  }
}

}  // namespace gitkv::local
