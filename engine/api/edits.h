#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/record/record.h"

namespace gitkv {

/// A put that leaves the attributes of `current` as they are, unless that is a link.
Edit put_over(const std::optional<Entry>& current, const Key& key, std::string_view value);

/// A whole number, which may have either sign before it.
std::optional<int64_t> parse_signed(std::string_view text);
/// The counter after `step` is added; nothing counts as 0. Throws Fault::invalid if it is no number, or would overflow.
std::string incremented(std::optional<std::string_view> counter, int64_t step);

}  // namespace gitkv
