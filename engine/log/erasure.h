#pragma once

#include <map>
#include <set>

#include "engine/record/entry.h"

namespace gitkv::log {

/// What a revision takes out of the log's past. A key's last entry goes only with all its others, or an earlier one
/// would show again.
struct Erasure {
  /// Those whose every entry goes.
  std::set<Uuid> keys;
  /// Single entries, and their keys.
  std::map<Place, Uuid> versions;

  [[nodiscard]] bool is_empty() const { return keys.empty() && versions.empty(); }
  [[nodiscard]] bool erases(const Uuid& uuid, Place place) const {
    return keys.contains(uuid) || versions.contains(place);
  }
  [[nodiscard]] bool erases(const Entry& entry) const { return erases(entry.key.uuid(), entry.place()); }
  [[nodiscard]] std::set<Uuid> touched() const {
    std::set<Uuid> all = keys;
    for (const auto& [place, uuid] : versions) all.insert(uuid);
    return all;
  }
};

}  // namespace gitkv::log
