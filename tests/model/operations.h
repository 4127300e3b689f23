#pragma once

#include <functional>

#include "tests/model/choices.h"

namespace model {

/// One step with all its choices made, to be run on each side in turn.
struct Operation {
  std::string description;
  /// Returns what it saw, or throws std::system_error; either must be the same on both sides. Where a mount differs
  /// from a plain directory by design, as it does for an xattr that sets expiry, this asks `Side::is_model`.
  std::function<std::string(Side&)> run;
};

/// For an operation that has nothing to report but its success.
Operation action(std::string description, auto work) {
  return {std::move(description), [work](Side& side) {
            work(side);
            return std::string();
          }};
}

Operation random_operation(Choices choices);
/// Opens a file to hold, or uses or closes one that is held.
Operation held_file_operation(Choices choices);
/// Sets or removes a file's expiry, or a directory's default.
Operation expiry_operation(Choices choices);
/// Gives a file an expiry that doesn't depend on the one it has.
Operation explicit_expiry(Choices choices, const Path& key);

}  // namespace model
