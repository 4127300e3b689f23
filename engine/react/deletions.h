#pragma once

#include <tuple>

#include "engine/react/departures.h"
#include "engine/react/graph.h"

namespace gitkv::react {

/// Tells a reference whose target was deleted from one that dangles. A reference written after the deletion dangles:
/// its target may be about to come back, as in a restore, and a cascade would destroy what was just written.
class Deletions {
 public:
  Deletions(Store& store, const Graph& graph, const Departures& departures)
      : store_(store), graph_(graph), departures_(departures) {}

  /// For an absent target: whether the referrer has had the reference ever since the target was there.
  bool severs(const Document& referrer, const Reference& reference, Document& target, const Patience& patience);

 private:
  Store& store_;
  const Graph& graph_;
  const Departures& departures_;
  /// The noes that took a look at the history, by the revision of the deletion. No later version changes them.
  std::map<std::tuple<const Document*, const Reference*, const Document*>, Revision> dangling_;
};

}  // namespace gitkv::react
