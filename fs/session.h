#pragma once

#include <functional>
#include <string>
#include <vector>

#include "fs/volume.h"

namespace gitkv::fs {

struct MountSettings {
  Names names = Names::uuid;
  /// Passed on to the kernel: `ro`, `allow_other`, `noexec` and the like.
  std::vector<std::string> kernel_options;
  Store::Upkeep upkeep;
};

/// The type that the mount table shows.
constexpr std::string_view kFilesystemType = "fuse.gitkv";

/// Throws, with the remedy, unless this user can use FUSE on this machine.
void require_fuse();

/// Mounts the store, calls `mounted`, and serves with upkeep running until it is unmounted or gets SIGTERM, SIGINT or
/// SIGHUP. Then, with every file that was closed in the outbox, it calls `unmounted`. Those signals don't end the
/// process meanwhile: systemd sends one as soon as the directory is unmounted.
void serve(Store& store, const Path& mount_point, const MountSettings& settings, const std::function<void()>& mounted,
           const std::function<void()>& unmounted);

}  // namespace gitkv::fs
