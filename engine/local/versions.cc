#include "engine/local/versions.h"

#include "engine/local/index.h"
#include "engine/local/packing.h"

namespace gitkv::local {

std::vector<Entry> Versions::of(const Uuid& uuid) {
  std::vector<Entry> entries;
  for (auto rows = database_.query("SELECT entry FROM versions WHERE uuid = ?", uuid.key_commit); rows.next();) {
    entries.push_back(unpack_entry(rows.bytes(0)));
  }
  return entries;
}

void Versions::add(const Entry& entry) {
  const ObjectId& uuid = entry.key.uuid().key_commit;
  database_.execute(R"(
      UPDATE versions SET until = coalesce(until, ?1) WHERE (revision, ordinal) =
        (SELECT revision, ordinal FROM versions WHERE uuid = ?2 ORDER BY revision DESC, ordinal DESC LIMIT 1))",
                    entry.revision.number, uuid);
  // A deletion shows at no moment, so it is outdated from the start.
  database_.execute("REPLACE INTO versions VALUES (?, ?, ?, ?, ?, ?, ?)", entry.revision.number, entry.ordinal, uuid,
                    entry.exists() ? row_name(entry) : std::optional<std::string>(),
                    entry.exists() ? std::optional<uint64_t>() : entry.revision.number, last_day(entry), pack(entry));
}

void Versions::add_revision(Revision revision, Time time) {
  // An earlier time than before says that those before were stamped by a clock that ran ahead.
  database_.execute("UPDATE revisions SET time = ?1 WHERE time > ?1", unix_milliseconds(time));
  database_.execute("REPLACE INTO revisions VALUES (?, ?)", revision.number, unix_milliseconds(time));
}

void Versions::erase(const log::Erasure& erasure, Revision epoch) {
  std::optional<log::Position> reached = position();
  if (!reached || reached->head.revision.next() != epoch) return forget();
  for (const Uuid& uuid : erasure.keys) database_.execute("DELETE FROM versions WHERE uuid = ?", uuid.key_commit);
  for (const auto& [place, uuid] : erasure.versions) {
    database_.execute("DELETE FROM versions WHERE revision = ? AND ordinal = ?", place.revision.number, place.ordinal);
  }
  reached->head.epoch = epoch;
  set_position(*reached);
}

void Versions::forget() {
  if (!position()) return;
  notes_.set(kPositionNote, std::nullopt);
  database_.execute("DELETE FROM versions");
  database_.execute("DELETE FROM revisions");
}

}  // namespace gitkv::local
