#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "engine/record/entry.h"

namespace gitkv {
namespace crypto {
class Sealing;
}
namespace local {
class Database;
}

/// Every version that the log retains, as far as this machine has read it. Deletions are versions too.
/// It is cheap to copy, and must not outlive its Store.
class History {
 public:
  History(local::Database& database, crypto::Sealing& sealing) : database_(&database), sealing_(&sealing) {}

  /// A key's versions, oldest first: all, or those of one revision.
  [[nodiscard]] std::vector<Entry> versions(const Uuid& uuid, std::optional<Revision> only = std::nullopt) const;
  /// All keys' versions, in the order in which they happened.
  void for_each(const std::function<void(const Entry&)>& visit) const;
  [[nodiscard]] std::optional<Key> key_of(const Uuid& uuid) const;
  /// The names under which the directory `path` has had anything.
  [[nodiscard]] std::set<std::string> names_in(std::string_view path, size_t count_max = std::string::npos) const;

  /// The last revision published at or before `time`; 0 if there is none.
  [[nodiscard]] Revision revision_at(Time time) const;
  [[nodiscard]] Time time_of(Revision revision) const;
  /// The versions that no moment from `revision` on can show.
  [[nodiscard]] std::vector<Entry> outdated_by(Revision revision) const;

 private:
  local::Database* database_;
  crypto::Sealing* sealing_;
};

}  // namespace gitkv
