#pragma once

#include "engine/base/file.h"

namespace gitkv::tools {

/// Turns the process into a daemon in two steps, so that whatever goes wrong between them still reaches the user.
class Daemon {
 public:
  /// Forks, and returns in the child; no thread may have been started. The parent exits with 0 at `detach`, and
  /// otherwise with the child's exit code.
  Daemon();

  /// Leaves the terminal, and lets the parent exit.
  void detach();

 private:
  File to_parent_;
};

/// Waits until a process that isn't our child has ended, or the patience has.
void await_exit(pid_t process, const Patience& patience);

}  // namespace gitkv::tools
