#pragma once

#include <optional>
#include <string>

#include "engine/github/repository.h"
#include "engine/log/head.h"

namespace gitkv::move {

/// How far a rotation has come. It is kept in the head, as the reason why the store is frozen, so any machine can go
/// on from there, and each step from one stage to the next is a compare-and-swap.
struct Stage {
  enum Step {
    copying,   ///< The store's repository is untouched, so the rotation can still be called off.
    swapping,  ///< The copy has been checked, and some machine may be renaming: the only way is forward.
  };

  /// A new rotation of the store in `repository`.
  static Stage first(const github::Repository& repository);
  /// Nothing if the store isn't frozen. Throws if it is, but not for a rotation of `repository`.
  static std::optional<Stage> of(const log::Head& head, const github::Repository& repository);

  /// What `status` shows.
  [[nodiscard]] std::string reason() const;
  /// What the names of the new and the old repository end with, before and after the swap.
  [[nodiscard]] std::string new_suffix() const { return "-new-" + tag; }
  [[nodiscard]] std::string old_suffix() const { return "-old-" + tag; }

  Step step = copying;
  /// OWNER/NAME, in lower case.
  std::string store;
  /// Random, so that no other repository has those names.
  std::string tag;
};

}  // namespace gitkv::move
