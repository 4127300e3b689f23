#pragma once

#include "engine/react/linker.h"
#include "engine/react/loop_detector.h"
#include "engine/react/sandbox.h"

namespace gitkv::react {

/// Where the rules lead from the documents as they are.
struct Settlement {
  /// For the documents that should differ from what is stored.
  Drafts drafts;
  /// Those to be deleted, each after the one that it follows.
  std::vector<Document*> cascade;
  /// For every document that was looked at, even if it has none.
  std::map<Document*, std::vector<std::string>, ByKey> problems;
  /// Those with fields that would never settle, and were left as they are.
  DocumentSet looping;
};

/// Repairs documents in memory, wave after wave, until nothing more changes. The whole effect of a change, over any
/// number of hops, then goes into one push, and nobody sees the steps on the way.
class Settler {
 public:
  /// Of those that `is_ours` denies, it repairs only the ones on which others may depend.
  Settler(const Rules& rules, const Graph& graph, Deletions& deletions, std::function<bool(const Document&)> is_ours,
          const Patience& patience);

  /// `dirty` are the documents that may need repair. Call it once.
  Settlement settle(const DocumentSet& dirty);

 private:
  /// Returns the documents for the next wave.
  DocumentSet run_wave(const DocumentSet& dirty, LoopDetector& loops);
  Draft start_draft(Document& document);
  void keep(Draft draft, LoopDetector& loops, DocumentSet& next);

  const Rules& rules_;
  const Graph& graph_;
  std::function<bool(const Document&)> is_ours_;
  const Patience& patience_;
  std::set<const Collection*> passing_on_;
  Settlement settlement_;
  Linker linker_;
  Sandbox sandbox_;
  LoopDetector::Culprits frozen_;
};

/// The problem to report for members that never settle.
std::string endless_loop(const Names& members);

}  // namespace gitkv::react
