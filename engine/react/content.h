#pragma once

#include "engine/react/rules.h"
#include "engine/store.h"

namespace gitkv::react {

/// Whether the key is named as editors name their backups and temp files. Such keys aren't documents.
bool is_editors_file(std::string_view key);
/// The collection in which the entry's key is a document, if any.
const Collection* collection_of(const Rules& rules, const Entry& entry);
/// The key, as a log may show it.
std::string name_of(const Key& key);

/// What a version of a key holds.
struct Content {
  /// Nothing unless it is a JSON object.
  std::optional<JsonValue> value;
  /// Why it isn't, unless the version is a deletion. It quotes nothing from an encrypted value.
  std::string flaw;
  /// The flaw is that we lack the password.
  bool is_locked = false;
};
Content read_content(Store& store, const Entry& entry, const Patience& patience);

/// Reads many versions in few requests, and passes each on in order.
void read_contents(Store& store, const std::vector<const Entry*>& entries,
                   const std::function<void(const Entry&, Content)>& take, const Patience& patience);

}  // namespace gitkv::react
