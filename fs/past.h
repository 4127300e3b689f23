#pragma once

#include "fs/volume.h"

namespace gitkv::fs {

/// The read-only trees under `.at` and `.history`. Unlike the rest of the filesystem, they may wait for the network to
/// look a name up: the history is read when it is first wanted.
class Past {
 public:
  explicit Past(Volume& volume) : volume_(volume) {}

  /// Whether the names in the directory are this class's to look up.
  bool owns(NodeId directory);
  std::optional<Found> lookup(NodeId parent, std::string_view name, const Patience& patience);

 private:
  /// These take the volume's lock once they have what they need from the store.
  Found lookup_moment(std::string_view name, const Patience& patience);
  std::optional<Found> lookup_at(const DirectoryNode& parent, std::string_view name, const Patience& patience);
  std::optional<Found> lookup_in_history(const DirectoryNode& parent, std::string_view name, const Patience& patience);
  Found announce(const DirectoryNode& parent, Child child);

  Volume& volume_;
};

/// What a directory under `.history` lists: its key's versions, then the names that have been beneath it.
std::vector<Child> history_children(const History& history, const DirectoryNode& directory);
/// The node for a child of a directory in the past. It needs the volume's lock.
Node& past_node(Volume& volume, const DirectoryNode& parent, Child child);

}  // namespace gitkv::fs
