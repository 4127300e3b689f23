#pragma once

#include <optional>
#include <string>

#include "engine/read/log_follower.h"

namespace gitkv::move {

/// A repository's refs as they are once one revision is wholly applied.
struct Snapshot {
  /// Needs no right to push, and stops no writer. Throws Fault::unreachable if an erasure got in the way.
  static Snapshot take(read::LogFollower& follower, git::Remote& remote, const Patience& patience);

  log::Position tip;
  git::Refs refs;
  /// The full name of the default branch; empty if there is none.
  std::string default_branch;
};

/// The refs that a move takes along: all but those that a host or a clone keeps for itself, and our passing ones.
git::Refs movable(git::Refs refs);
git::Refs list_movable(git::Remote& remote, const Patience& patience);
/// Less the log's branches.
git::Refs without_log(git::Refs refs);
/// The movable refs that are no part of the store, such as the branches of code that shares its repository.
git::Refs besides_the_store(git::Refs refs);

}  // namespace gitkv::move
