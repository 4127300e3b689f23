#pragma once

#include <unordered_map>

#include "engine/react/draft.h"

namespace gitkv::react {

/// Watches waves of repairs for rules that feed each other for ever.
///
/// Where no field depends on itself, each wave changes fields further down their chain than the last one did. A chain
/// may be of any length, but one and the same set of documents changes in no more waves than a document has rules.
class LoopDetector {
 public:
  /// Documents, and their members that must be left alone for the rest to settle.
  using Culprits = std::map<Document*, Names, ByKey>;

  explicit LoopDetector(const Rules& rules);

  void note_change(Document& document, const JsonValue& before, const JsonValue& after);
  /// Empty while all is well.
  Culprits end_wave();

 private:
  /// Some loops would fill the memory before they have repeated often enough.
  struct Growth {
    size_t bytes = 0;
    int doublings = 0;
  };

  size_t repeats_max_ = 0;
  size_t wave_ = 0;  ///< A hash of the documents that it has changed.
  std::unordered_map<size_t, size_t> repeats_;
  /// What has changed since a wave came within one repeat of the limit.
  std::optional<Culprits> suspects_;
  std::unordered_map<const Document*, Growth> growth_;
  Culprits runaways_;
};

}  // namespace gitkv::react
