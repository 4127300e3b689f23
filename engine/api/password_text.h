#pragma once

#include <string>
#include <string_view>

namespace gitkv {

constexpr size_t kPasswordBytesMax = 4096;

/// The one line of `text`, as an editor or `echo` may have left it. Throws Fault::invalid, naming `origin`.
std::string password_in(std::string_view text, const std::string& origin);

}  // namespace gitkv
