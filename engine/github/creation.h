#pragma once

#include "engine/base/patience.h"
#include "engine/git/address.h"

namespace gitkv::github {

/// Makes the repository unless it exists, and returns whether it did. One that exists is never made public: if that is
/// asked for and it is private, this throws Fault::exists.
bool create_if_missing(const Address& address, bool is_public, const Patience& patience);

}  // namespace gitkv::github
