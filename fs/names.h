#pragma once

#include <optional>
#include <string>

#include "fs/volume.h"

namespace gitkv::fs {

/// What a name in a directory stands for, whether or not that exists.
struct Target {
  View view;
  Key key;
  /// Set if the name is a path, and so could also be a directory.
  std::optional<std::string> path;
};

/// Throws for a name that nothing could be created under.
Target resolve(Volume& volume, const DirectoryNode& parent, std::string_view name);

/// The node behind a name that the top directory keeps for itself.
std::optional<NodeId> reserved_node(std::string_view name);

/// A key's name in `.json`.
std::string json_name(const Key& key);

}  // namespace gitkv::fs
