#pragma once

#include "mount-tools/command.h"

namespace gitkv::tools {

/// What gitkv is when it is run as mount.gitkv, which is how mount(8) runs it.
const Command& mount_helper();

/// The exit code of mount(8) that stands for one of ours.
int mount_exit_code(ExitCode code);

}  // namespace gitkv::tools
