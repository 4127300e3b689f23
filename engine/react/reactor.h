#pragma once

#include "engine/react/options.h"
#include "engine/react/rules.h"
#include "engine/store.h"

namespace gitkv::react {

/// Follows the log, repairs documents and runs triggers, until the patience runs out or, with Options::once, until it
/// has caught up. In that case it throws if something is left undone: a loop, a rejected repair or a failing trigger.
void run_reactor(Store& store, const Rules& rules, const Options& options, const Patience& patience);

}  // namespace gitkv::react
