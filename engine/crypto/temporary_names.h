#pragma once

#include <string_view>
#include <vector>

namespace gitkv::crypto {

/// The names of which `name` could be a tool's temp, swap or backup file, as `.k.swp`, `k~` and `k.tmp` are of `k`.
std::vector<std::string_view> originals_of(std::string_view name);

}  // namespace gitkv::crypto
