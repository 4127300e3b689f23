#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include <deque>
#include <functional>
#include "engine/base/error.h"
#include "fs/node.h"

namespace gitkv::fs {

/// The kernel has used a node whose record has changed since it fell asleep. It then looks the name up again.
class StaleNode : public Error {
 public:
  StaleNode() : Error(Fault::not_found, "the file has changed") {}
};

/// The nodes that the kernel knows, by number and by what they stand for.
class NodeTable {
 public:
  using Finder = std::function<std::optional<Record>(const Uuid&)>;
  explicit NodeTable(Finder find);

  /// These throw if the node is unknown, or of another type.
  Node& node(NodeId id);
  DirectoryNode& directory(NodeId id);
  std::shared_ptr<FileNode> file(NodeId id);

  /// Keeps a node awake, for a caller that releases the lock.
  std::shared_ptr<Node> hold(NodeId id);
  /// Keeps of the files that were wanted longest ago only what it takes to make their nodes again, since the kernel
  /// may never forget a million that it has listed. The caller must have no pointer to a node.
  void put_to_sleep();

  /// Drops the node once the kernel has forgotten it as often as it was told of it. What `stat` showed of it is kept
  /// for its return: `find`, `rm -r` and git take a new inode number or ctime for a change.
  void forget(NodeId id, uint64_t lookups);

  /// The node that the key's names lead to, if it has one.
  FileNode* current(const Uuid& uuid);
  /// Brings the key's current node into line with `record`, what the store has now, and returns it. A node that can't
  /// show that record is superseded. One with unsaved changes is left as it is: they will be the later write.
  FileNode* reconcile(const Uuid& uuid, const std::optional<Record>& record);
  /// Makes it the key's current node.
  FileNode& add_file(Record record);
  /// The key's current node and those that were superseded.
  std::vector<FileNode*> versions(const Uuid& uuid);
  /// These two are for a key with no node.
  void unlink_dormant(const Uuid& uuid) { dormant_.erase(uuid); }
  void rekey_dormant(const Uuid& from, const Uuid& to);
  void unlink(FileNode& file);
  void rekey(FileNode& file, const Key& key);

  DirectoryNode& directory_at(View view, const std::string& path);
  /// Its nodes in every view.
  std::vector<DirectoryNode*> directories_at(const std::string& path);
  void remove_directory(const std::string& path);
  /// Moves the nodes at and beneath `from`, and retires those that the kernel doesn't know to have moved.
  void move_directory(const std::string& from, const std::string& to, View from_view, View to_view);

  /// Null if there is none yet.
  Node* past(const std::string& identity);
  Node& add_past(std::string identity, std::shared_ptr<Node> node);

 private:
  template <typename Kind>
  Kind& add(std::shared_ptr<Kind> made);
  void drop_name(FileNode& file);
  void make_dormant(const FileNode& file);

  /// There is one for every file that was ever seen, so it is kept small.
  struct Dormant {
    static constexpr Time kNoTime = Time::min();

    NodeId id = 0;
    Time atime = kNoTime;
    Time ctime;
    ObjectId blob;
    Kind kind = Kind::file;
  };

  /// A dormant node that the kernel still knows.
  struct Sleeping {
    Uuid uuid;
    uint64_t lookups = 0;
  };

  Finder find_;
  NodeId last_id_ = 0;
  std::deque<NodeId> awake_;  ///< Oldest first. Some may have gone.
  std::unordered_map<NodeId, Sleeping> sleeping_;
  std::unordered_map<Uuid, Dormant> dormant_;
  std::unordered_map<NodeId, std::shared_ptr<Node>> nodes_;
  std::unordered_multimap<Uuid, FileNode*> files_;
  std::multimap<std::string, DirectoryNode*> directories_;
  std::unordered_map<std::string, Node*> past_;
};

}  // namespace gitkv::fs
