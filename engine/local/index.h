#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/local/notes.h"
#include "engine/local/safeguards.h"
#include "engine/log/head.h"
#include "engine/record/record.h"

namespace gitkv::local {

/// A row of the outbox; 0 for none.
using ChangeId = int64_t;

/// Every key's last entry in the log, and on top of it the effect of the queued writes.
class Index {
 public:
  Index(Database& database, Notes& notes, Safeguards& safeguards)
      : database_(database), notes_(notes), safeguards_(safeguards) {}

  /// Where in the log the index stands; nothing before the first read.
  std::optional<log::Position> position();
  void set_position(const log::Position& position);

  /// These also return the entry of a deleted key.
  std::optional<Record> find(const Uuid& uuid);
  std::optional<Entry> published(const Uuid& uuid);

  void set_published(const Entry& entry);
  /// As `set_published` and `clear_queued`, but quicker, for an entry that leaves its key in the listing as it is, with
  /// `last_change`, or 0, the last that is queued. For any other it does nothing, and returns false.
  bool confirm(const Entry& entry, ChangeId last_change);
  /// Runs `fill`, which sets a great many entries, and only then sorts their names. Call it in a transaction.
  void fill_in_bulk(const std::function<void()>& fill);
  void forget(const Uuid& uuid);
  /// The entries whose last day is before `day`, but for those with queued changes.
  std::vector<Entry> expired_before(ExpiryDay day, size_t count_max = std::string::npos);
  /// Drops the position and every published entry.
  void forget_log();

  /// The newest queued change to the key.
  ChangeId last_change(const Uuid& uuid);
  void set_queued(const Entry& entry, ChangeId last_change);
  /// Shows the published entry again. A key that never had one stays known, as deleted.
  void clear_queued(const Key& key);

  /// Shows changes by hand that this machine may not log, in place of those that it showed before, until the log has
  /// news of their keys. Call it in a transaction.
  void show_unlogged(const std::vector<Entry>& entries);

  /// The published values in order of revision, after the one that `cursor` stands at, which it moves on.
  struct ValueCursor {
    Revision revision;
    int64_t row = 0;
    Revision epoch;  ///< Rows are numbered afresh in each.
  };
  std::vector<Value> next_values(ValueCursor& cursor, size_t count_max);
  /// Visits every published entry, and holds no lock while it does.
  void for_each_published(const std::function<void(const Entry&)>& visit);

  /// Gives the row of a sealed key its name, if this process can.
  std::function<std::optional<std::string>(const Key&)> name_sealed;

 private:
  [[nodiscard]] std::string name_of(const Entry& entry) const;

  Database& database_;
  Notes& notes_;
  Safeguards& safeguards_;
  Recent<Uuid, std::optional<Record>> recent_{database_};
};

/// Rows are sorted by a name that starts with one of these letters.
enum Shelf : char {
  kConflicts = 'c',
  kOtherJson = 'j',     ///< Then the canonical text.
  kPaths = 'p',         ///< Then the path; a directory's ends in a slash.
  kOtherStrings = 's',  ///< Then the string.
  kUnnamed = 'u',       ///< Sealed, until a process with the password has put it on its shelf.
  kDeleted = 'z',       ///< Out of the way, so that no listing pays for them.
};

std::string row_name(const Entry& entry);
/// The name that a record or directory has where keys are no secret.
std::string plain_row_name(const Key& key);
/// Moves the records and versions off the shelf of the unnamed, as far as `name_of` has names for them.
void name_rows(Database& database, const std::function<std::optional<std::string>(Key)>& name_of);
/// What the names beneath the directory `path` start with. It is also that directory's own name.
inline std::string directory_prefix(std::string_view path) {
  return std::string(1, kPaths).append(path).append(path.empty() ? "" : "/");
}
/// The first name after `name`.
inline std::string just_after(std::string_view name) { return std::string(name) + '\0'; }
/// A name after all that start with `prefix`: UTF-8 has no such byte.
inline std::string end_of(std::string_view prefix) { return std::string(prefix) + '\xff'; }

/// For the column `expires`.
std::optional<int64_t> last_day(const Entry& entry);
/// The record in a row's `published` and `queued` columns, which start at `column`.
Record read_record(const Database::Rows& rows, int column);

}  // namespace gitkv::local
