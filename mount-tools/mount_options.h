#pragma once

#include <string_view>

#include "fs/session.h"

namespace gitkv::tools {

/// What `-o` sets.
struct MountOptions {
  /// Adds a comma-separated list. Throws a UsageError for an option that it doesn't know.
  void add(std::string_view list);

  Store::Options store;
  fs::MountSettings mount;
};

}  // namespace gitkv::tools
