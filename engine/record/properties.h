#pragma once

#include <array>

#include "engine/record/change.h"

// What users set on a record or directory, with `gitkv set` or an xattr of ours.

namespace gitkv {

constexpr std::array<const char*, 3> kProperties{"ttl", "expires", "encrypt"};

/// `value` is as a user writes it; nothing removes the property. Removing `encrypt` changes nothing, since `rsync -X`
/// removes whatever its source lacks.
void set_property(Change& change, std::string_view name, const std::optional<std::string>& value, Time time);
std::optional<std::string> property_of(const Entry& entry, std::string_view name);

/// `on`, `off`, `1`, `0`, `true`, `false`, `yes` or `no`, in any case. Throws Fault::invalid.
bool parse_switch(std::string_view text);

}  // namespace gitkv
