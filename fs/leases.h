#pragma once

#include <array>

#include "fs/node.h"

namespace gitkv::fs {

/// How long the kernel may trust a name without asking again.
///
/// A record has several names, and the kernel can't be told to drop one from inside the request that changed another:
/// it holds the locks that this needs. So names are trusted only briefly, and a change through one view doesn't return
/// until the leases of the others have run out.
class Leases {
 public:
  static constexpr std::chrono::milliseconds kTerm{30};
  /// A reply may take a while to reach the kernel, which only then starts the lease.
  static constexpr std::chrono::milliseconds kTermWithMargin = 2 * kTerm;

  Duration grant(View view);
  /// When a change that was just made through `view` will show through every other.
  Instant visible_at(View view);

 private:
  std::array<Instant, 4> last_granted_{};
  /// Work that mixes views would wait at every step, so it gets no leases for a while.
  Instant withheld_until_;
};

}  // namespace gitkv::fs
