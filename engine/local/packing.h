#pragma once

#include "engine/record/change.h"

// Entries and changes in a compact binary form, for this machine's own files. A sealed key is packed as it is stored.

namespace gitkv::local {

std::string pack(const Entry& entry);
std::string pack(const Change& change);

/// These throw Fault::damaged.
Entry unpack_entry(std::string_view bytes);
Change unpack_change(std::string_view bytes);

}  // namespace gitkv::local
