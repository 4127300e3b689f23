#pragma once

#include "engine/store.h"
#include "mount-tools/output.h"

namespace gitkv::tools {

/// A record's attributes, as `--json` prints them.
JsonLine describe(Store& store, const Record& record);

}  // namespace gitkv::tools
