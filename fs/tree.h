#pragma once

#include "fs/names.h"

namespace gitkv::fs {

/// Finds, makes, removes and moves names. Only the rename of an encrypted value waits for the network, if that
/// isn't cached.
class Tree {
 public:
  explicit Tree(Volume& volume) : volume_(volume) {}

  std::optional<Found> lookup(NodeId parent, std::string_view name);
  void forget(NodeId id, uint64_t lookups);

  /// The file is new unless another machine or name has just made it, which is an error if `flags` has O_EXCL.
  /// It is stored when its first writer closes it.
  Found create(NodeId parent, std::string_view name, uint32_t mode, int flags);
  Found make_empty_file(NodeId parent, std::string_view name, uint32_t mode);
  Found make_symlink(NodeId parent, std::string_view name, std::string_view destination);
  Found make_directory(NodeId parent, std::string_view name, uint32_t mode);

  void unlink(NodeId parent, std::string_view name);
  void remove_directory(NodeId parent, std::string_view name);
  void rename(NodeId parent, std::string_view name, NodeId new_parent, std::string_view new_name, bool may_replace,
              const Patience& patience);

 private:
  /// What is there now: a directory, a file, or null.
  Node* find(const Target& target);
  Target vacant(NodeId parent, std::string_view name);
  Found make_record(NodeId parent, std::string_view name, Kind kind, uint32_t mode, std::string_view value);
  /// The files that are open beneath `path` and not yet in the store.
  std::vector<FileNode*> unstored_beneath(const std::string& path);
  void require_empty(const std::string& path);

  void remove_record(const Key& key);
  void unlink_nodes(const Uuid& uuid);
  /// The values that the rename will have to read, to encrypt them for their new keys.
  std::vector<Value> values_to_encrypt(const Target& from, const Target& to);
  /// Lets those who have the key open read on, even if its bytes leave the cache.
  void keep_open_versions(const Uuid& uuid);
  void move_record(const Key& from, const Key& to);
  void move_nodes(const Key& from, const Key& to);
  void move_directory(const Target& from, const Target& to);
  /// A directory that only its keys implied must outlast the last of them, or `rm -r` would find it gone.
  void keep_parent(const Target& removed);

  Volume& volume_;
};

}  // namespace gitkv::fs
