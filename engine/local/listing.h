#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/local/index.h"

namespace gitkv::local {

/// Reads the index in order. Each call starts after a name that an earlier one returned, so a listing that is read
/// while keys come and go neither repeats nor misses any that stayed.
class Listing {
 public:
  explicit Listing(Database& database) : database_(database) {}

  /// Whether `path` was made as a directory, or has keys beneath it.
  bool is_directory(std::string_view path);
  bool has_children(std::string_view path);

  /// Where keys `a` and `a/b` both exist, the directory gets the name. `cursor` starts empty; no children is the end.
  std::vector<Child> next_children(std::string_view path, std::string& cursor, size_t count_max);
  /// Every record, with or without a path.
  std::vector<Record> next_records(std::string& cursor, size_t count_max);

  using Visitor = std::function<void(const Record&)>;
  /// The string keys that start with `prefix`, sorted; with an empty prefix, then the other keys.
  void scan(std::string_view prefix, bool with_directories, const Visitor& visit);
  /// The records that no path leads to.
  std::vector<Record> pathless();
  std::vector<Record> conflicts();

 private:
  struct Row {
    std::string name;
    Record record;
  };
  /// The rows from the name `from`, and before the name `end`.
  std::vector<Row> read(std::string_view from, std::string_view end, size_t count_max);
  void for_each(Shelf shelf, std::string_view prefix, const std::function<void(Row&)>& visit);
  bool any_between(std::string_view from, std::string_view end);

  Database& database_;
};

}  // namespace gitkv::local
