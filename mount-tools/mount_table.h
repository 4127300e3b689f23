#pragma once

#include <optional>
#include <string>

#include "engine/base/file.h"

namespace gitkv::tools {

/// A line of the kernel's mount table.
struct Mounted {
  /// The mount that `path` is in. It works on the dead mount that a crash leaves, too.
  static std::optional<Mounted> containing(const Path& path);
  /// The mount whose mount point is `path`.
  static std::optional<Mounted> at(const Path& path);

  [[nodiscard]] bool is_gitkv() const;
  /// Whether it is a FUSE mount whose daemon has gone.
  [[nodiscard]] bool is_dead() const;

  struct Daemon {
    pid_t process = 0;
    Path state_root;
    std::optional<std::string> last_error;
  };
  /// What a live gitkv mount says of itself.
  [[nodiscard]] std::optional<Daemon> daemon() const;

  /// Throws if it is busy, unless it is dead.
  void unmount() const;

  Path point;
  std::string source;
  std::string type;
};

/// Absolute, with links resolved as far as they can be.
Path real_path(const Path& path);
bool is_within(const Path& path, const Path& directory);

}  // namespace gitkv::tools
