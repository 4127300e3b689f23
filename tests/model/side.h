#pragma once

#include <array>
#include <optional>

#include "tests/model/names.h"

namespace model {

constexpr size_t kHeldFiles = 3;

/// Where an operation runs: in the model, or on a mount.
struct Side {
  [[nodiscard]] bool is_model() const { return root == kModelRoot; }
  [[nodiscard]] Path path(const Name& name) const { return root / (is_model() ? name.key : name.spelling); }
  void close_held(size_t slot) {
    File file = std::move(*held[slot]);
    held[slot].reset();
    file.close();
  }

  Path root;
  /// Descriptors that stay open across other operations.
  std::array<std::optional<File>, kHeldFiles> held;
};

}  // namespace model
