#pragma once

#include <string>
#include <string_view>

#include "engine/record/change.h"

namespace gitkv {

/// An entry as one line of tab-separated fields, without its newline. docs/format.md describes them.
std::string encode_entry(const Entry& entry);

enum class Trust {
  none,  ///< From the repository: the key is checked, and must yield the UUID.
  ours,
};

/// Throws Fault::damaged.
Entry decode_entry(std::string_view line, Trust trust);

/// A change as JSON.
std::string encode_change(const Change& change);
Change decode_change(std::string_view text);

}  // namespace gitkv
