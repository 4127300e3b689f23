#pragma once

#include <string>

#include "engine/base/file.h"
#include "mount-tools/command.h"

namespace gitkv::tools {

/// What --help prints: for one command, or for all if it is null.
std::string help_text(const Command* command);

/// Writes the same as man pages, into man1 and man8 beneath `directory`.
void write_man_pages(const Path& directory);

}  // namespace gitkv::tools
