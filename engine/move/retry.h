#pragma once

#include <functional>

#include "engine/base/patience.h"

namespace gitkv::move {

/// Runs `attempt` until it works. It waits for as long as a host's rate limit asks, and otherwise gives up on a host
/// that stays out of reach for about twenty seconds. `attempt` must look at what the last one left.
void retry(const Patience& patience, const std::function<void()>& attempt);

}  // namespace gitkv::move
