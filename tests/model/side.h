#pragma once

#include <unistd.h>

#include "tests/model/expiries.h"
#include "tests/model/names.h"

namespace model {

/// Where an operation runs: in the model, or on a mount.
struct Side {
  [[nodiscard]] bool is_model() const { return root == kModelRoot; }
  [[nodiscard]] Path path(const Name& name) const { return root / (is_model() ? name.key : name.spelling); }
  void close_held(size_t slot) {
    File file = std::move(*held[slot]);
    held[slot].reset();
    file.close();
  }
  /// After a write of the value, given the key or the open file.
  void note_write(const auto& written) const {
    if (is_model()) expiries->note_write(written);
  }
  void sync(const File& file) const {
    if (is_model()) return expiries->note_fsync(file);
    checked(fsync(file.descriptor()), "fsync");
  }

  Path root;
  /// Descriptors that stay open across other operations.
  HeldFiles held;
  /// Only the model has these.
  Expiries* expiries = nullptr;
};

}  // namespace model
