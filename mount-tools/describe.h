#pragma once

#include "engine/store.h"
#include "mount-tools/output.h"

namespace gitkv::tools {

/// A record's attributes, as `--json` prints them.
JsonLine describe(Store& store, const Record& record);

/// "put" or "delete".
inline std::string_view action_of(const Entry& entry) { return entry.exists() ? "put" : "delete"; }
/// Whether a watch on `prefix` shows it.
inline bool is_watched(const Entry& entry, std::string_view prefix) {
  return entry.key.space() == Key::Space::record && entry.key.string().value_or("").starts_with(prefix);
}
/// An entry of the log, as `watch` and `log` print it.
JsonLine describe_change(const Entry& entry);

}  // namespace gitkv::tools
