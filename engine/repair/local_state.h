#pragma once

#include <optional>
#include <string>

#include "engine/base/file.h"
#include "engine/git/address.h"

namespace gitkv::repair {

/// The local state that replaces a corrupt one.
struct Renewed {
  std::string fault;
  /// Where the corrupt one is now; empty after a dry run.
  Path kept_as;
  /// The queued changes that could be read, and are queued again.
  uint64_t changes = 0;
  /// Whether there were certainly no others.
  bool has_all = false;
};

/// Checks all of this machine's state for the store. If it is corrupt, it is moved aside, and a new one takes over its
/// unsent writes; the rest comes from the repository again. Nothing if it is sound.
std::optional<Renewed> repair_local_state(const Address& address, const Path& state_root, bool is_dry);

}  // namespace gitkv::repair
