#include "engine/react/settler.h"

#include <fmt/format.h>

#include <utility>

namespace gitkv::react {

std::string endless_loop(const Names& members) {
  return fmt::format("rules feed each other for ever, so this loop is stopped: {}", fmt::join(members, ", "));
}

Settler::Settler(const Rules& rules, const Graph& graph, Deletions& deletions,
                 std::function<bool(const Document&)> is_ours, const Patience& patience)
    : rules_(rules),
      graph_(graph),
      is_ours_(std::move(is_ours)),
      patience_(patience),
      linker_(graph, settlement_.drafts, deletions, patience) {
  for (const Collection& collection : rules.collections) {
    if (collection.passes_repairs_on()) passing_on_.insert(&collection);
  }
}

Settlement Settler::settle(const DocumentSet& dirty) {
  LoopDetector loops(rules_);
  for (DocumentSet next = dirty; !next.empty();) {
    next = run_wave(next, loops);
    LoopDetector::Culprits culprits = loops.end_wave();
    if (culprits.empty()) continue;
    // All that came of the loop is void.
    for (auto& [document, members] : culprits) frozen_[document].merge(members);
    settlement_ = {};
    loops = LoopDetector(rules_);
    next = dirty;
  }
  for (const auto& [document, members] : frozen_) {
    settlement_.problems[document].push_back(endless_loop(members));
    settlement_.looping.insert(document);
  }
  std::erase_if(settlement_.drafts,
                [](const auto& each) { return same(each.second.view().value, &*each.first->value); });
  return std::move(settlement_);
}

DocumentSet Settler::run_wave(const DocumentSet& dirty, LoopDetector& loops) {
  std::vector<Draft> drafts;
  for (Document* document : dirty) {
    patience_.check();
    if (!document->entry || !(passing_on_.contains(document->collection) || is_ours_(*document))) continue;
    if (linker_.view_of(*document).value != nullptr) {
      linker_.link(drafts.emplace_back(start_draft(*document)));
    } else {
      settlement_.problems[document].assign(document->flaw.empty() ? 0 : 1, document->flaw);
    }
  }
  sandbox_.generate(drafts, patience_);
  DocumentSet next;
  for (Draft& draft : drafts) keep(std::move(draft), loops, next);
  return next;
}

Draft Settler::start_draft(Document& document) {
  Draft draft{&document, *linker_.view_of(document).value};
  if (const auto earlier = settlement_.drafts.find(&document); earlier != settlement_.drafts.end())
    draft.severed = earlier->second.severed;
  if (const auto frozen = frozen_.find(&document); frozen != frozen_.end()) draft.frozen = frozen->second;
  return draft;
}

void Settler::keep(Draft draft, LoopDetector& loops, DocumentSet& next) {
  Document& document = *draft.document;
  settlement_.problems[&document] = draft.value ? std::move(draft.problems) : std::vector<std::string>();
  const View before = linker_.view_of(document);
  if (same(before.value, draft.view().value)) return;
  graph_.add_dependents(document, before, draft.view(), next);
  if (draft.was_generated) next.insert(&document);
  if (draft.value) {
    loops.note_change(document, *before.value, *draft.value);
  } else {
    settlement_.cascade.push_back(&document);
  }
  settlement_.drafts.insert_or_assign(&document, std::move(draft));
}

}  // namespace gitkv::react
