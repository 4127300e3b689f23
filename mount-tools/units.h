#pragma once

#include <cstdint>
#include <string_view>

#include "engine/base/time.h"

namespace gitkv::tools {

// Each throws a UsageError that names `option`.

/// `500ms`, `1.5s`, `2m`, `1h`; a bare number is seconds.
Duration parse_duration(std::string_view text, std::string_view option);
/// `512K`, `64M`, `1.5GiB`, in powers of 1024; a bare number is bytes.
uint64_t parse_size(std::string_view text, std::string_view option);
/// `12` or `r12`.
uint64_t parse_revision(std::string_view text, std::string_view option);

}  // namespace gitkv::tools
