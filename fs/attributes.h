#pragma once

#include <optional>
#include <string>

#include "fs/volume.h"

namespace gitkv::fs {

/// What a `setattr` asks for.
struct NewAttributes {
  std::optional<uint32_t> mode;
  std::optional<uid_t> owner;
  std::optional<gid_t> group;
  std::optional<uint64_t> size;
  std::optional<Time> atime;
  std::optional<Time> mtime;
};

/// `stat`, `chmod`, `truncate` and their kin, and xattrs.
class Attributes {
 public:
  explicit Attributes(Volume& volume) : volume_(volume) {}

  Found get(NodeId id);
  Found set(NodeId id, const NewAttributes& wanted, const Patience& patience);

  /// Nothing if the node has no such xattr. `name` starts with "user.".
  std::optional<std::string> get_xattr(NodeId id, std::string_view name);
  /// Each name is followed by a NUL.
  std::string list_xattrs(NodeId id);
  /// No value removes it. `flags` are those of setxattr(2).
  void set_xattr(NodeId id, const std::string& name, const std::optional<std::string>& value, int flags,
                 const Patience& patience);

 private:
  /// What is stored of the node, or is about to be. It may release the lock for a moment.
  std::optional<Record> record_of(Node& node, Lock& lock);
  std::optional<std::string> encryption_of(const Node& node, const std::optional<Record>& record);
  std::optional<std::string> computed_xattr(const FileNode& file, std::string_view name);
  void truncate(NodeId id, uint64_t size, Lock& lock, const Patience& patience);
  /// It may release the lock.
  Found apply(Node& node, Change change, Lock& lock);

  Volume& volume_;
};

}  // namespace gitkv::fs
