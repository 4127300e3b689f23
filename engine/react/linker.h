#pragma once

#include <unordered_map>

#include "engine/react/deletions.h"
#include "engine/react/draft.h"

namespace gitkv::react {

using Drafts = std::unordered_map<const Document*, Draft>;

/// Puts one document's references and reverse lists right, from the others as they stand.
class Linker {
 public:
  /// A document that has a draft counts as that draft.
  Linker(const Graph& graph, const Drafts& drafts, Deletions& deletions, const Patience& patience)
      : graph_(graph), drafts_(drafts), deletions_(deletions), patience_(patience) {}

  [[nodiscard]] View view_of(const Document& document) const;
  /// The draft must have a value, which a cascade takes away.
  void link(Draft& draft);

 private:
  /// Follows the reference's field from its step `at`. Returns whether a cascade takes what holds `object`: the nearest
  /// array's element, or else the document.
  bool follow(Draft& draft, const Reference& reference, JsonValue& object, size_t at);
  /// Fills in one reference. Returns whether its target was deleted.
  bool resolve(Draft& draft, const Reference& reference, JsonValue& value);
  void list_referrers(Draft& draft, const Reference& reference) const;

  const Graph& graph_;
  const Drafts& drafts_;
  Deletions& deletions_;
  const Patience& patience_;
};

}  // namespace gitkv::react
