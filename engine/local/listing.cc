#include "engine/local/listing.h"

#include <deque>

namespace gitkv::local {
namespace {

constexpr size_t kPageRows = 1000;

std::string directory_prefix(std::string_view path) {
  return std::string(1, kPaths).append(path).append(path.empty() ? "" : "/");
}

/// The first name after `name`.
std::string just_after(std::string_view name) { return std::string(name) + '\0'; }
/// A name after all that start with `prefix`: UTF-8 has no such byte.
std::string end_of(std::string_view prefix) { return std::string(prefix) + '\xff'; }

}  // namespace

bool Listing::is_directory(std::string_view path) {
  const std::string prefix = directory_prefix(path);
  return path.empty() || any_between(prefix, end_of(prefix));
}

bool Listing::has_children(std::string_view path) {
  const std::string prefix = directory_prefix(path);
  return any_between(just_after(prefix), end_of(prefix));
}

std::vector<Child> Listing::next_children(std::string_view path, std::string& cursor, size_t count_max) {
  const std::string prefix = directory_prefix(path);
  if (cursor.empty()) cursor = just_after(prefix);
  std::vector<Child> children;
  for (bool more = true; more && children.size() < count_max;) {
    more = false;
    Database::Rows rows =
        database_.query("SELECT name, published, queued FROM records WHERE name >= ? AND name < ? ORDER BY name",
                        cursor, end_of(prefix));
    for (bool has_row = rows.next(); has_row && children.size() < count_max;) {
      const std::string name(rows.bytes(0).substr(prefix.size()));
      if (const size_t slash = name.find('/'); slash != std::string::npos) {
        children.push_back({name.substr(0, slash), std::nullopt});
        cursor = end_of(prefix + name.substr(0, slash + 1));
        more = true;
        break;
      }
      Record record = read_record(rows, 1);
      cursor = just_after(rows.bytes(0));
      has_row = rows.next();
      const bool may_be_hidden = has_row && rows.bytes(0).substr(prefix.size()).starts_with(name);
      if (!may_be_hidden || !is_directory(join_path(path, name))) children.push_back({name, std::move(record)});
    }
  }
  return children;
}

std::vector<Record> Listing::next_records(std::string& cursor, size_t count_max) {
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

void Listing::scan(std::string_view prefix, bool with_directories, const Visitor& visit) {
  std::deque<Row> others;
  for_each(kOtherStrings, prefix, [&](Row& row) { others.push_back(std::move(row)); });
  for_each(kPaths, prefix, [&](Row& row) {
    for (; !others.empty() && others.front().name.compare(1, std::string::npos, row.name, 1) < 0; others.pop_front()) {
      visit(others.front().record);
    }
    if (with_directories || row.record.is_record()) visit(row.record);
  });
  for (const Row& row : others) visit(row.record);
  if (prefix.empty()) for_each(kOtherJson, "", [&](Row& row) { visit(row.record); });
}

std::vector<Record> Listing::pathless() {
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

std::vector<Record> Listing::conflicts() {
  std::vector<Record> records;
  for_each(kConflicts, "", [&](Row& row) { records.push_back(std::move(row.record)); });
  return records;
}

std::vector<Listing::Row> Listing::read(std::string_view from, std::string_view end, size_t count_max) {
  std::vector<Row> page;
  Database::Rows rows =
      database_.query("SELECT name, published, queued FROM records WHERE name >= ? AND name < ? ORDER BY name LIMIT ?",
                      from, end, count_max);
  while (rows.next()) page.push_back({std::string(rows.bytes(0)), read_record(rows, 1)});
  return page;
}

void Listing::for_each(Shelf shelf, std::string_view prefix, const std::function<void(Row&)>& visit) {
  std::string from = std::string(1, shelf).append(prefix);
  for (const std::string end = end_of(from);;) {
    std::vector<Row> page = read(from, end, kPageRows);
    if (!page.empty()) from = just_after(page.back().name);
    for (Row& row : page) visit(row);
    if (page.size() < kPageRows) return;
  }
}

bool Listing::any_between(std::string_view from, std::string_view end) {
  return database_.number("SELECT 1 FROM records WHERE name >= ? AND name < ? LIMIT 1", from, end) != 0;
}

}  // namespace gitkv::local
