#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/move/observer.h"
#include "engine/store.h"

/// Shedding the objects that no ref reaches any more. None of this needs the password.
namespace gitkv::move {

struct RotateOptions {
  /// Go on although the repository has things that its copy would lack.
  bool accepts_losses = false;
  /// Delete the repository that is left over: the old one, or the copy if the rotation is called off.
  bool deletes = false;
  /// Actions secrets for the new repository, by name.
  std::map<std::string, std::string> secrets;
};

struct Plan {
  std::string repository;  ///< OWNER/NAME.
  std::string visibility;
  std::string default_branch;
  uint64_t refs = 0;
  /// What the repository has and its copy would lack.
  std::vector<std::string> losses;
  /// Whether a rotation has begun.
  bool resumes = false;
};

/// The repository that a rotation leaves over.
struct Leftover {
  std::string repository;  ///< OWNER/NAME; empty if there is none.
  bool is_deleted = false;
  /// Why it is still there though its deletion was asked for.
  std::optional<std::string> obstacle;
};

/// Changes nothing. These three throw Fault::not_supported unless the store is on GitHub.
Plan plan_rotation(Store& store, const RotateOptions& options, const Observer& observer, const Patience& patience);
/// Replaces the store's repository with a copy, or finishes doing so. If it fails before the swap, it thaws the store.
Leftover rotate(Store& store, const RotateOptions& options, const Observer& observer, const Patience& patience);
/// Thaws a store whose rotation stopped before the swap. Returns nothing if none is under way.
std::optional<Leftover> abort_rotation(Store& store, const RotateOptions& options, const Observer& observer,
                                       const Patience& patience);

/// Throws Fault::not_permitted, naming the losses, unless there are none or they are accepted.
void require_acceptable(const Plan& plan, const RotateOptions& options);

/// What a local store's objects take on its disk.
uint64_t disk_bytes(const Address& address);
/// Repacks a local store, and prunes it.
void compact(Store& store, const Patience& patience);

}  // namespace gitkv::move
