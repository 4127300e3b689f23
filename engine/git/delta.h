#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gitkv::git {

/// Git's instructions for making `target` out of `base`; nothing unless they are under half its size.
std::optional<std::string> make_delta(std::string_view base, std::string_view target);
/// Nothing if the delta is malformed, is for a base of another size, or would make more than `size_max` bytes.
std::optional<std::string> apply_delta(std::string_view base, std::string_view delta, uint64_t size_max);
/// The size that it says it makes.
std::optional<uint64_t> size_after_delta(std::string_view delta);

}  // namespace gitkv::git
