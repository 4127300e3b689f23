#pragma once

#include <algorithm>
#include <utility>

#include "engine/base/random.h"

namespace gitkv {

/// Ever longer pauses between attempts, with some jitter.
class Backoff {
 public:
  Backoff(Duration first, Duration longest) : first_(first), longest_(std::max(first, longest)), pause_(first) {}

  Duration next() {
    const Duration pause = std::exchange(pause_, std::min(pause_ * 2, longest_));
    return random_duration(pause / 2, pause);
  }
  void reset() { pause_ = first_; }

 private:
  Duration first_;
  Duration longest_;
  Duration pause_;
};

}  // namespace gitkv
