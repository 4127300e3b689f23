#pragma once

#include "engine/react/draft.h"
#include "engine/store.h"

namespace gitkv::react {

/// Writes the drafts, in order. Each happens only if its document is unchanged at the repository, and the targets that
/// it drops are still absent. Returns those that can't be written as they are.
std::vector<Rejection> send_drafts(Store& store, const std::vector<const Draft*>& drafts, const Patience& patience);

}  // namespace gitkv::react
