#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/record/moment.h"
#include "engine/record/record.h"

namespace gitkv {
namespace crypto {
class Sealing;
}
namespace local {
class Database;
}

/// The keys of a store, now or at a moment in the past, from local state alone. Expired records are left out.
/// It is cheap to copy, and must not outlive its Store.
class Catalog {
 public:
  Catalog(local::Database& database, crypto::Sealing& sealing, std::optional<Moment> moment = std::nullopt);

  /// The same store at a moment that Store::at has made readable.
  [[nodiscard]] Catalog at(const Moment& moment) const { return Catalog(*database_, *sealing_, moment); }

  /// Nothing if the key is absent.
  [[nodiscard]] std::optional<Record> find(const Uuid& uuid) const;
  /// Whether `path` was made as a directory, or has keys beneath it.
  [[nodiscard]] bool is_directory(std::string_view path) const;
  [[nodiscard]] bool has_children(std::string_view path) const;

  /// A page of one directory, or of all records. `cursor` starts empty, and an empty page is the end. Keys that stay
  /// throughout appear exactly once. Where keys `a` and `a/b` both exist, the directory gets the name.
  std::vector<Child> next_children(std::string_view path, std::string& cursor, size_t count_max) const;
  std::vector<Record> next_records(std::string& cursor, size_t count_max) const;

  using Visitor = std::function<void(const Record&)>;
  /// The records whose string keys start with `prefix`, sorted; with an empty prefix, then those with other keys.
  void scan(std::string_view prefix, const Visitor& visit) const;
  /// The next of the records that `scan` visits, after the key `after`, which need not exist. In a sealed store they
  /// come in a fixed order, but not sorted.
  [[nodiscard]] std::vector<Record> page(std::string_view prefix, const std::optional<Key>& after,
                                         size_t count_max) const;
  /// As `scan`, with the directories that were made explicitly, each before what is in it.
  void scan_with_directories(std::string_view prefix, const Visitor& visit) const;
  /// The records that no path leads to: keys that aren't strings or aren't paths, and those that a directory hides.
  [[nodiscard]] std::vector<Record> pathless() const;
  [[nodiscard]] std::vector<Record> conflicts() const;

 private:
  struct Row {
    std::string name;
    Record record;
  };
  /// The rows from the name `from`, and before the name `end`, in order.
  [[nodiscard]] auto query(std::string_view from, std::string_view end) const;
  [[nodiscard]] std::vector<Row> read(std::string_view from, std::string_view end, size_t count_max) const;
  void for_each(char shelf, std::string_view prefix, const std::function<void(Row&)>& visit) const;
  void for_each_row(std::string from, const std::function<void(Row&)>& visit) const;
  void require_history() const;
  /// What the rows beneath the directory `path` start with.
  [[nodiscard]] std::string prefix_of(std::string_view path) const;

  local::Database* database_;
  crypto::Sealing* sealing_;
  /// Nothing for the present.
  std::optional<Revision> revision_;
  ExpiryDay day_;
};

}  // namespace gitkv
