#pragma once

#include <string>
#include <string_view>

#include "engine/record/change.h"

namespace gitkv {

/// An entry as one line of tab-separated fields, without its newline. docs/format.md describes them.
std::string encode_entry(const Entry& entry);

/// Throws Fault::damaged, also if the key doesn't yield the UUID.
Entry decode_entry(std::string_view line);

}  // namespace gitkv
