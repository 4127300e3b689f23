#pragma once

#include <string>
#include <string_view>

namespace gitkv::crypto {

/// libsodium's sealed box, in which GitHub takes a secret. Throws Fault::damaged for a bad key.
std::string seal_for(std::string_view public_key, std::string_view secret);

}  // namespace gitkv::crypto
