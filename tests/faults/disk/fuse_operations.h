#pragma once

#include <fuse_lowlevel.h>

namespace test_disk {

/// The session's user data must be a Disk. Locks are left to the kernel.
const fuse_lowlevel_ops& fuse_operations();

}  // namespace test_disk
