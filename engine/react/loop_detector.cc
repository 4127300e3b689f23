#include "engine/react/loop_detector.h"

#include <algorithm>
#include <utility>

namespace gitkv::react {

LoopDetector::LoopDetector(const Rules& rules) {
  constexpr size_t kSpareRepeats = 8;
  for (const Collection& collection : rules.collections)
    repeats_max_ = std::max(repeats_max_, collection.maintained().size() + kSpareRepeats);
}

void LoopDetector::note_change(Document& document, const JsonValue& before, const JsonValue& after) {
  constexpr int kDoublingsMax = 8;
  wave_ = wave_ * 1'000'003 + std::hash<const Document*>()(&document);
  if (suspects_) (*suspects_)[&document].merge(differing_members(before, after));

  const size_t bytes = extent_of(after).bytes;
  Growth& growth = growth_[&document];
  const bool is_first_change = growth.bytes == 0;
  if (bytes < 2 * growth.bytes) return;
  growth.bytes = bytes;
  if (!is_first_change && (++growth.doublings > kDoublingsMax || bytes > 2 * kDocumentBytesMax))
    runaways_[&document] = differing_members(before, after);
}

LoopDetector::Culprits LoopDetector::end_wave() {
  const size_t repeats = ++repeats_[std::exchange(wave_, 0)];
  if (repeats == repeats_max_ && !suspects_) suspects_.emplace();
  return repeats > repeats_max_ ? *suspects_ : runaways_;
}

}  // namespace gitkv::react
