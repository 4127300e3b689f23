#pragma once

#include <string>
#include <string_view>

namespace gitkv {

constexpr size_t kJsonDepthMax = 128;

/// JSON text in RFC 8785 canonical form. Throws Fault::invalid, with the cause, for text that isn't JSON or that the
/// form would silently turn into something else: a duplicate member, or an integer that a double can't hold.
std::string canonical_json(std::string_view text);

}  // namespace gitkv
