#include "engine/catalog.h"

#include <deque>

#include <algorithm>
#include "engine/base/error.h"
#include "engine/crypto/sealing.h"
#include "engine/local/index.h"

namespace gitkv {

using namespace local;

Catalog::Catalog(Database& database, crypto::Sealing& sealing, std::optional<Moment> moment)
    : database_(&database),
      sealing_(&sealing),
      revision_(moment ? moment->revision : std::optional<Revision>()),
      day_(moment ? moment->day : ExpiryDay::of(wall_time())) {}

void Catalog::require_history() const {
  if (database_->number("SELECT 1 FROM revisions LIMIT 1") != 0) return;
  throw Error(Fault::unreachable, "some history has just been erased, and the rest must be read again; try again");
}

std::string Catalog::prefix_of(std::string_view path) const { return directory_prefix(sealing_->disguise(path, true)); }

auto Catalog::query(std::string_view from, std::string_view end) const {
  sealing_->shelve(*database_);
  if (!revision_) {
    return database_->query(R"(
        SELECT name, published, queued FROM records
        WHERE name >= ?1 AND name < ?2 AND coalesce(expires, ?3) >= ?3 ORDER BY name)",
                            from, end, day_.number);
  }
  require_history();
  return database_->query(R"(
      SELECT name, entry, NULL FROM versions INDEXED BY versions_by_name
      WHERE name >= ?1 AND name < ?2 AND coalesce(expires, ?3) >= ?3 AND revision <= ?4 AND coalesce(until, ?4 + 1) > ?4
      ORDER BY name)",
                          from, end, day_.number, revision_->number);
}

std::optional<Record> Catalog::find(const Uuid& uuid) const {
  if (revision_) require_history();
  Database::Rows rows = !revision_
                            ? database_->query("SELECT published, queued FROM records WHERE uuid = ?", uuid.key_commit)
                            : database_->query(R"(
      SELECT entry, NULL FROM versions WHERE uuid = ?1 AND coalesce(until, ?2 + 1) > ?2 AND (revision, ordinal) =
        (SELECT revision, ordinal FROM versions WHERE uuid = ?1 AND revision <= ?2
         ORDER BY revision DESC, ordinal DESC LIMIT 1))",
                                               uuid.key_commit, revision_->number);
  if (!rows.next()) return std::nullopt;
  Record record = read_record(rows, 0);
  sealing_->reveal(record);
  return record.is_present_on(day_) ? std::move(record) : std::optional<Record>();
}

bool Catalog::is_directory(std::string_view path) const {
  const std::string prefix = prefix_of(path);
  return path.empty() || query(prefix, end_of(prefix)).next();
}

bool Catalog::has_children(std::string_view path) const {
  const std::string prefix = prefix_of(path);
  return query(just_after(prefix), end_of(prefix)).next();
}

std::vector<Child> Catalog::next_children(std::string_view path, std::string& cursor, size_t count_max) const {
  const std::string prefix = prefix_of(path);
  if (cursor.empty()) cursor = just_after(prefix);
  std::vector<Child> children;
  for (bool more = true; more && children.size() < count_max;) {
    more = false;
    Database::Rows rows = query(cursor, end_of(prefix));
    for (bool has_row = rows.next(); has_row && children.size() < count_max;) {
      const std::string row(rows.bytes(0));
      Record record = read_record(rows, 1);
      sealing_->reveal(record);
      std::string name(name_beneath(path, record.key.string().value()));
      if (const size_t slash = row.find('/', prefix.size()); slash != std::string::npos) {
        children.push_back({std::move(name), std::nullopt});
        cursor = end_of(row.substr(0, slash + 1));
        more = true;
        break;
      }
      cursor = just_after(row);
      has_row = rows.next();
      const bool may_be_hidden = has_row && rows.bytes(0).starts_with(row);
      if (!may_be_hidden || !is_directory(join_path(path, name)))
        children.push_back({std::move(name), std::move(record)});
    }
  }
  return children;
}

std::vector<Record> Catalog::next_records(std::string& cursor, size_t count_max) const {
  if (cursor.empty()) cursor = {kOtherJson};
  std::vector<Record> records;
  while (records.empty()) {
    std::vector<Row> rows = read(cursor, std::string{kDeleted}, count_max);
    if (rows.empty()) break;
    cursor = just_after(rows.back().name);
    for (Row& row : rows) {
      if (row.record.is_record()) records.push_back(std::move(row.record));
    }
  }
  return records;
}

void Catalog::scan(std::string_view prefix, const Visitor& visit) const {
  scan_with_directories(prefix, [&](const Record& record) {
    if (record.is_record()) visit(record);
  });
}

std::vector<Record> Catalog::page(std::string_view prefix, const std::optional<Key>& after, size_t count_max) const {
  // Names are compared without their shelves, so that those of paths and of other strings interleave.
  const std::string last = after ? plain_row_name(*after) : "";
  const std::string passed = after ? just_after(sealing_->disguise(last.substr(1), last.front() == kPaths)) : "";
  std::vector<Row> found;
  const auto take = [&](const std::string& start, const std::string& least) {
    const size_t wanted = found.size() + count_max;
    for (std::string from = std::max(start, start.front() + least); found.size() < wanted;) {
      std::vector<Row> rows = read(from, end_of(start), count_max);
      if (rows.empty()) return;
      from = just_after(rows.back().name);
      for (Row& row : rows) {
        if (row.record.is_record() && row.record.key.string().value_or("").starts_with(prefix))
          found.push_back(std::move(row));
      }
    }
  };
  const bool is_past_strings = last.starts_with(kOtherJson);
  if (!is_past_strings) {
    const bool is_sealed = sealing_->is_on();
    take(is_sealed ? prefix_of(parent_path(prefix)) : std::string(1, kPaths).append(prefix), passed);
    take(std::string(1, kOtherStrings).append(is_sealed ? "" : prefix), passed);
    std::ranges::sort(found, {}, [](const Row& row) { return std::string_view(row.name).substr(1); });
  }
  if (prefix.empty() && found.size() < count_max) take({kOtherJson}, is_past_strings ? passed : "");
  std::vector<Record> records;
  for (size_t at = 0; at < std::min(count_max, found.size()); ++at) records.push_back(std::move(found[at].record));
  return records;
}

void Catalog::scan_with_directories(std::string_view prefix, const Visitor& visit) const {
  std::deque<Row> others;
  for_each(kOtherStrings, prefix, [&](Row& row) { others.push_back(std::move(row)); });
  for_each(kPaths, prefix, [&](Row& row) {
    for (; !others.empty() && others.front().name.compare(1, std::string::npos, row.name, 1) < 0; others.pop_front()) {
      visit(others.front().record);
    }
    visit(row.record);
  });
  for (const Row& row : others) visit(row.record);
  if (prefix.empty()) for_each(kOtherJson, "", [&](Row& row) { visit(row.record); });
}

std::vector<Record> Catalog::pathless() const {
  std::vector<Record> records;
  const auto collect = [&](Row& row) { records.push_back(std::move(row.record)); };
  for_each(kOtherJson, "", collect);
  for_each(kOtherStrings, "", collect);
  std::optional<Row> previous;
  for_each(kPaths, "", [&](Row& row) {
    if (previous && row.name.starts_with(previous->name) && is_directory(previous->name.substr(1))) collect(*previous);
    previous = row.record.is_record() ? std::move(row) : std::optional<Row>();
  });
  return records;
}

std::vector<Record> Catalog::conflicts() const {
  std::vector<Record> records;
  for_each(kConflicts, "", [&](Row& row) { records.push_back(std::move(row.record)); });
  return records;
}

std::vector<Catalog::Row> Catalog::read(std::string_view from, std::string_view end, size_t count_max) const {
  std::vector<Row> page;
  Database::Rows rows = query(from, end);
  while (page.size() < count_max && rows.next()) {
    sealing_->reveal(page.emplace_back(Row{std::string(rows.bytes(0)), read_record(rows, 1)}).record);
  }
  return page;
}

void Catalog::for_each(char shelf, std::string_view prefix, const std::function<void(Row&)>& visit) const {
  const std::string start = std::string(1, shelf).append(prefix);
  if (shelf == kConflicts || !sealing_->is_on()) return for_each_row(start, visit);
  // Disguised names keep their directory, but not their order.
  std::vector<Row> rows;
  const std::string directory = prefix_of(parent_path(prefix));
  for_each_row(shelf == kPaths ? directory : std::string(1, shelf), [&](Row& row) {
    row.name = plain_row_name(row.record.key);
    if (row.name.starts_with(start)) rows.push_back(std::move(row));
  });
  std::ranges::sort(rows, {}, &Row::name);
  for (Row& row : rows) visit(row);
}

void Catalog::for_each_row(std::string from, const std::function<void(Row&)>& visit) const {
  constexpr size_t kPageRows = 1000;
  for (const std::string end = end_of(from);;) {
    std::vector<Row> page = read(from, end, kPageRows);
    if (!page.empty()) from = just_after(page.back().name);
    for (Row& row : page) visit(row);
    if (page.size() < kPageRows) return;
  }
}

}  // namespace gitkv
