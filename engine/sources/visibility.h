#pragma once

#include <atomic>

#include "engine/git/remote.h"
#include "engine/local/notes.h"

namespace gitkv::sources {

/// Whether anyone may read the repository. No setting can say so: only the host, by answering a request with no login.
/// Safe for many threads.
class Visibility {
 public:
  Visibility(local::Notes& notes, git::Remote& remote) : notes_(notes), remote_(remote) {}

  /// Whether the host has lately turned a stranger away. It doesn't use the network.
  bool is_known_private();
  /// Whether the store has been public at or after `revision`, and still is as far as can be told. So what was written
  /// since it became private is never taken for public. The log is known to have reached `newest`.
  bool is_public(Revision revision, Revision newest, const Patience& patience);

 private:
  /// What the host last said.
  struct Finding {
    Time time;
    /// 0 if it was private.
    Revision public_through;

    [[nodiscard]] bool is_recent() const;
  };

  Finding last_finding();
  bool admits_strangers(const Patience& patience);

  local::Notes& notes_;
  git::Remote& remote_;
  /// While the host is out of reach, the last finding stands.
  std::atomic<Instant> next_try_{};
};

}  // namespace gitkv::sources
