#include "fs/node_table.h"

#include "engine/base/error.h"

namespace gitkv::fs {
namespace {

/// Whether the node's bytes are known to be the start of the record's. `tail -f` needs such growth on its own inode.
bool only_grew(const FileNode& file, const Record& record) {
  return !file.record.queued && !record.queued && file.writers == 0 && record.grown_since &&
         *record.grown_since <= file.record.revision && record.value.size >= file.record.value.size;
}

}  // namespace

NodeTable::NodeTable() {
  directory_at(View::top, "");
  directory_at(View::keys, "");
  directory_at(View::json, "");
  add(std::make_shared<Node>());
}

Node& NodeTable::node(NodeId id) {
  const auto found = nodes_.find(id);
  if (found == nodes_.end()) throw Error(Fault::not_found, "no such inode");
  return *found->second;
}

DirectoryNode& NodeTable::directory(NodeId id) {
  auto* found = dynamic_cast<DirectoryNode*>(&node(id));
  if (found == nullptr) throw Error(Fault::not_directory, "not a directory");
  return *found;
}

std::shared_ptr<FileNode> NodeTable::file(NodeId id) {
  node(id);
  std::shared_ptr<FileNode> found = std::dynamic_pointer_cast<FileNode>(nodes_[id]);
  if (!found) throw Error(Fault::not_permitted, "not a record");
  return found;
}

void NodeTable::forget(NodeId id, uint64_t lookups) {
  const auto found = nodes_.find(id);
  if (id <= kStatusNode || found == nodes_.end()) return;
  Node& forgotten = *found->second;
  forgotten.lookups -= std::min(lookups, forgotten.lookups);
  if (forgotten.lookups > 0) return;
  if (auto* file = dynamic_cast<FileNode*>(&forgotten)) {
    if (file->unsaved) return;  // It could not be queued yet, and is still its key's value.
    drop_name(*file);
  } else {
    auto [at, end] = directories_.equal_range(directory(id).path);
    while (at != end) at = at->second == &forgotten ? directories_.erase(at) : std::next(at);
  }
  nodes_.erase(found);
}

FileNode* NodeTable::current(const Uuid& uuid) {
  for (auto [at, end] = files_.equal_range(uuid); at != end; ++at) {
    if (at->second->link == FileNode::Link::current) return at->second;
  }
  return nullptr;
}

FileNode* NodeTable::reconcile(const Uuid& uuid, const std::optional<Record>& record) {
  FileNode* file = current(uuid);
  if (file == nullptr || file->unsaved) return file;
  const bool same_value = record && record->value == file->record.value;
  if (!record || record->kind != file->record.kind || !(same_value || only_grew(*file, *record))) {
    file->link = FileNode::Link::superseded;
    return nullptr;
  }
  if (!same_value) file->content = {};
  if (!same_value || record->mode != file->record.mode || record->mtime != file->record.mtime)
    file->ctime = wall_time();
  file->record = *record;
  return file;
}

FileNode& NodeTable::add_file(Record record) {
  FileNode& file = add(std::make_shared<FileNode>(std::move(record)));
  file.ctime = file.record.queued ? wall_time() : file.record.published;
  files_.emplace(file.record.key.uuid(), &file);
  return file;
}

std::vector<FileNode*> NodeTable::versions(const Uuid& uuid) {
  std::vector<FileNode*> all;
  for (auto [at, end] = files_.equal_range(uuid); at != end; ++at) all.push_back(at->second);
  return all;
}

void NodeTable::unlink(FileNode& file) {
  drop_name(file);
  file.link = FileNode::Link::unlinked;
  file.ctime = wall_time();
}

void NodeTable::rekey(FileNode& file, const Key& key) {
  drop_name(file);
  file.record.key = key;
  file.ctime = wall_time();
  files_.emplace(key.uuid(), &file);
}

void NodeTable::drop_name(FileNode& file) {
  auto [at, end] = files_.equal_range(file.record.key.uuid());
  while (at != end) at = at->second == &file ? files_.erase(at) : std::next(at);
}

DirectoryNode& NodeTable::directory_at(View view, const std::string& path) {
  for (DirectoryNode* known : directories_at(path)) {
    if (known->view == view && !known->retired) return *known;
  }
  return *directories_.emplace(path, &add(std::make_shared<DirectoryNode>(view, path)))->second;
}

std::vector<DirectoryNode*> NodeTable::directories_at(const std::string& path) {
  std::vector<DirectoryNode*> all;
  for (auto [at, end] = directories_.equal_range(path); at != end; ++at) all.push_back(at->second);
  return all;
}

void NodeTable::remove_directory(const std::string& path) {
  for (DirectoryNode* known : directories_at(path)) known->removed = true;
  directories_.erase(path);
}

void NodeTable::move_directory(const std::string& from, const std::string& to, View from_view, View to_view) {
  std::vector<DirectoryNode*> moved = directories_at(from);
  directories_.erase(from);
  const std::string beneath = from + "/";
  for (auto at = directories_.lower_bound(beneath); at != directories_.end() && at->first.starts_with(beneath);) {
    moved.push_back(at->second);
    at = directories_.erase(at);
  }
  for (DirectoryNode* known : moved) known->path.replace(0, from.size(), to);
  for (DirectoryNode* known : moved) remove_directory(known->path);
  for (DirectoryNode* known : moved) {
    known->key = Key::directory(known->path);
    if (known->view != from_view) known->retired = true;
    if (!known->retired) known->view = to_view;
    directories_.emplace(known->path, known);
  }
}

template <typename Kind>
Kind& NodeTable::add(std::shared_ptr<Kind> made) {
  made->id = ++last_id_;
  nodes_.emplace(made->id, made);
  return *made;
}

}  // namespace gitkv::fs
