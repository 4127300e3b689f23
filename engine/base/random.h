#pragma once

#include <string>

#include "engine/base/time.h"

namespace gitkv {

/// 96 random bits as 24 hex digits: a name that nothing else will have.
std::string random_id();

/// Uniform between `least` and `most`.
Duration random_duration(Duration least, Duration most);

}  // namespace gitkv
