#pragma once

#include "engine/base/time.h"

namespace gitkv::git {

/// What the clock at the repository says.
struct HostTime {
  /// A host told us `told`, to the second, at the instant `when`. Our own clock is finer, if it agrees.
  static HostTime from(Time told, Instant when) {
    const Time estimate = told + (gitkv::now() - when);
    const Time own = wall_time();
    const Time time = std::chrono::abs(own - estimate) < std::chrono::seconds(3) ? own : estimate;
    return {time, time};
  }

  Time now;
  /// No revision can truly have been published after this.
  Time latest;
};

}  // namespace gitkv::git
