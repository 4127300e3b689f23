#pragma once

#include <unordered_map>

#include "engine/react/content.h"
#include "engine/react/document.h"

namespace gitkv::react {

/// The documents of all collections, and who refers to whom. It lives in memory only, since it holds plaintext.
/// A document keeps its address for as long as the graph lasts.
class Graph {
 public:
  explicit Graph(const Rules& rules) : rules_(rules) {}

  /// The entry's key must be in a collection.
  Document& document_for(const Entry& entry);
  /// Null if that id is neither stored nor referred to.
  [[nodiscard]] Document* find(const Collection& collection, const std::string& id) const;
  /// Gives the document a new version, and returns the value that it had.
  std::optional<JsonValue> update(Document& document, const Entry& entry, Content content, ExpiryDay today);
  void for_each(const std::function<void(Document&)>& visit);

  /// The documents whose ids stand at `field` in `value`.
  [[nodiscard]] DocumentSet named_in(const JsonValue* value, const Field& field, const Collection& collection) const;
  /// Adds those that may need repair because `document` has gone from `before` to `after`.
  void add_dependents(const Document& document, View before, View after, DocumentSet& dependents) const;
  /// The same, for documents whose former versions are unknown.
  void add_dependents(const DocumentSet& changed, DocumentSet& dependents);

 private:
  Document& document_for(const Collection& collection, const std::string& id);

  const Rules& rules_;
  mutable std::unordered_map<const Collection*, std::unordered_map<std::string, Document>> documents_;
};

}  // namespace gitkv::react
