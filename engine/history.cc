#include "engine/history.h"

#include <limits>

#include "engine/crypto/sealing.h"
#include "engine/local/index.h"
#include "engine/local/packing.h"

namespace gitkv {
namespace {

/// From columns of entry and time. The time may have been corrected since the entry was written.
std::vector<Entry> read_entries(crypto::Sealing& sealing, local::Database::Rows rows) {
  std::vector<Entry> entries;
  while (rows.next()) {
    entries.push_back(local::unpack_entry(rows.bytes(0)));
    entries.back().published = from_unix_milliseconds(rows.integer(1));
    sealing.reveal(entries.back());
  }
  return entries;
}

}  // namespace

std::vector<Entry> History::versions(const Uuid& uuid, std::optional<Revision> only) const {
  return read_entries(*sealing_, database_->query(R"(
      SELECT entry, time FROM versions JOIN revisions USING (revision)
      WHERE uuid = ? AND revision BETWEEN ? AND ? ORDER BY revision, ordinal)",
                                                  uuid.key_commit, only.value_or(Revision()).number,
                                                  only ? only->number : std::numeric_limits<int64_t>::max()));
}

void History::for_each(const std::function<void(const Entry&)>& visit) const {
  for (Place after;;) {
    const std::vector<Entry> page = read_entries(*sealing_, database_->query(R"(
        SELECT entry, time FROM versions JOIN revisions USING (revision)
        WHERE (versions.revision, ordinal) > (?, ?) ORDER BY versions.revision, ordinal LIMIT 1000)",
                                                                             after.revision.number, after.ordinal));
    if (page.empty()) return;
    for (const Entry& entry : page) visit(entry);
    after = page.back().place();
  }
}

std::optional<Key> History::key_of(const Uuid& uuid) const {
  const std::vector<Entry> any = read_entries(
      *sealing_, database_->query("SELECT entry, 0 FROM versions WHERE uuid = ? LIMIT 1", uuid.key_commit));
  return any.empty() ? std::optional<Key>() : any.front().key;
}

std::set<std::string> History::names_in(std::string_view path, size_t count_max) const {
  const std::string prefix = local::directory_prefix(sealing_->disguise(path, true));
  sealing_->shelve(*database_);
  std::set<std::string> names;
  for (std::string from = local::just_after(prefix); names.size() < count_max;) {
    auto rows = database_->query("SELECT name, entry FROM versions WHERE name >= ? AND name < ? ORDER BY name", from,
                                 local::end_of(prefix));
    if (!rows.next()) break;
    const std::string_view name = rows.bytes(0);
    const size_t slash = name.find('/', prefix.size());
    Key key = local::unpack_entry(rows.bytes(1)).key;
    sealing_->reveal(key);
    names.emplace(name_beneath(path, key.string().value()));
    from = slash == std::string_view::npos ? local::just_after(name) : local::end_of(name.substr(0, slash + 1));
  }
  return names;
}

Revision History::revision_at(Time time) const {
  return {static_cast<uint64_t>(
      database_->number("SELECT revision FROM revisions WHERE time <= ? ORDER BY time DESC, revision DESC LIMIT 1",
                        unix_milliseconds(time)))};
}

Time History::time_of(Revision revision) const {
  return from_unix_milliseconds(database_->number("SELECT time FROM revisions WHERE revision = ?", revision.number));
}

std::vector<Entry> History::outdated_by(Revision revision) const {
  return read_entries(*sealing_, database_->query("SELECT entry, 0 FROM versions WHERE until <= ?", revision.number));
}

}  // namespace gitkv
