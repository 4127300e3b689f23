#pragma once

#include <map>

#include "engine/react/rules.h"
#include "engine/record/entry.h"

namespace gitkv::react {

struct Document;

/// The order of reverse lists.
struct ByKey {
  bool operator()(const Document* left, const Document* right) const;
};
using DocumentSet = std::set<Document*, ByKey>;

/// All that one document shows to the others.
struct View {
  /// Null unless it is there, can be read, and is a JSON object.
  const JsonValue* value = nullptr;
  bool is_present = false;
  bool is_encrypted = false;
};

/// A key of a collection, as the repository has it. There is one for each id that is referred to, stored or not.
struct Document {
  [[nodiscard]] std::string key() const { return collection->prefix + id; }
  [[nodiscard]] bool is_encrypted() const { return is_present && entry->value.is_encrypted(); }
  [[nodiscard]] View view() const { return {value ? &*value : nullptr, is_present, is_encrypted()}; }
  /// Words that may show some of its content, if they may be logged.
  [[nodiscard]] std::string quote(std::string_view words) const {
    return std::string(is_encrypted() ? "(withheld, since the document is encrypted)" : words);
  }

  const Collection* collection = nullptr;
  std::string id;
  /// Nothing if the log has never had the key, or has forgotten it.
  std::optional<Entry> entry;
  /// Neither deleted nor expired.
  bool is_present = false;
  std::optional<JsonValue> value;
  /// Why it has no value, though it is present.
  std::string flaw;
  std::map<const Reference*, DocumentSet> referrers;
};

inline bool ByKey::operator()(const Document* left, const Document* right) const {
  return left->collection == right->collection ? left->id < right->id
                                               : left->collection->prefix < right->collection->prefix;
}

}  // namespace gitkv::react
