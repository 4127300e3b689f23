#include "fs/node_table.h"

#include "engine/base/error.h"

namespace gitkv::fs {
namespace {

/// Whether the node's bytes are known to be the start of the record's. `tail -f` needs such growth on its own inode.
bool only_grew(const FileNode& file, const Record& record) {
  return !file.record.queued && !record.queued && file.writers == 0 && record.grown_since &&
         *record.grown_since <= file.record.revision && record.value.content_size() >= file.record.value.content_size();
}

}  // namespace

NodeTable::NodeTable(Finder find) : find_(std::move(find)) {
  directory_at(View::top, "");
  directory_at(View::keys, "");
  directory_at(View::json, "");
  add(std::make_shared<DirectoryNode>(View::history, ""));
  add(std::make_shared<DirectoryNode>(View::history, ""));
  add(std::make_shared<Node>());
}

Node& NodeTable::node(NodeId id) {
  if (const auto asleep = sleeping_.find(id); asleep != sleeping_.end()) {
    const auto dormant = dormant_.find(asleep->second.uuid);
    std::optional<Record> record =
        dormant != dormant_.end() && dormant->second.id == id ? find_(dormant->first) : std::nullopt;
    if (!record || add_file(std::move(*record)).id != id) throw StaleNode();
  }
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

std::shared_ptr<Node> NodeTable::hold(NodeId id) { return nodes_.at(node(id).id); }

void NodeTable::put_to_sleep() {
  // More than a listing gets through while a name's lease runs.
  constexpr size_t kAwakeMax = 20'000;
  for (; awake_.size() > kAwakeMax; awake_.pop_front()) {
    const auto found = nodes_.find(awake_.front());
    if (found == nodes_.end() || found->second.use_count() > 1) continue;
    auto& file = static_cast<FileNode&>(*found->second);
    if (file.link != FileNode::Link::current || file.unsaved || file.lookups == 0) continue;
    sleeping_[file.id] = {file.record.key.uuid(), file.lookups};
    make_dormant(file);
    drop_name(file);
    nodes_.erase(found);
  }
}

void NodeTable::make_dormant(const FileNode& file) {
  dormant_[file.record.key.uuid()] = {file.id, file.atime.value_or(Dormant::kNoTime), file.ctime,
                                      file.record.value.blob, file.record.kind};
}

void NodeTable::forget(NodeId id, uint64_t lookups) {
  if (const auto asleep = sleeping_.find(id); asleep != sleeping_.end()) {
    if (asleep->second.lookups <= lookups) return void(sleeping_.erase(asleep));
    asleep->second.lookups -= lookups;
  }
  const auto found = nodes_.find(id);
  if (id <= kStatusNode || found == nodes_.end()) return;
  Node& forgotten = *found->second;
  forgotten.lookups -= std::min(lookups, forgotten.lookups);
  if (forgotten.lookups > 0) return;
  if (forgotten.past_identity != nullptr) {
    past_.erase(past_.find(*forgotten.past_identity));
  } else if (auto* file = dynamic_cast<FileNode*>(&forgotten)) {
    if (file->unsaved) return;  // It could not be queued yet, and is still its key's value.
    if (file->link == FileNode::Link::current) make_dormant(*file);
    drop_name(*file);
  } else {
    if (!directory(id).removed && !directory(id).retired) return;  // There are few, so they stay whole.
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
  const auto made = std::make_shared<FileNode>(std::move(record));
  made->ctime = made->record.queued ? wall_time() : made->record.published;
  const auto dormant = dormant_.extract(made->record.key.uuid());
  if (dormant && dormant.mapped().blob == made->record.value.blob && dormant.mapped().kind == made->record.kind) {
    made->id = dormant.mapped().id;
    if (dormant.mapped().atime != Dormant::kNoTime) made->atime = dormant.mapped().atime;
    made->ctime = dormant.mapped().ctime;
    if (const auto asleep = sleeping_.extract(made->id)) made->lookups = asleep.mapped().lookups;
  }
  FileNode& file = add(made);
  awake_.push_back(file.id);
  files_.emplace(file.record.key.uuid(), &file);
  return file;
}

std::vector<FileNode*> NodeTable::versions(const Uuid& uuid) {
  std::vector<FileNode*> all;
  for (auto [at, end] = files_.equal_range(uuid); at != end; ++at) all.push_back(at->second);
  return all;
}

void NodeTable::rekey_dormant(const Uuid& from, const Uuid& to) {
  const auto dormant = dormant_.extract(from);
  if (!dormant) return;
  dormant_[to] = dormant.mapped();
  if (const auto asleep = sleeping_.find(dormant.mapped().id); asleep != sleeping_.end()) asleep->second.uuid = to;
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
  for (DirectoryNode* known : directories_at(path)) {
    known->removed = true;
    if (known->lookups == 0) nodes_.erase(NodeId(known->id));
  }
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

Node* NodeTable::past(const std::string& identity) {
  const auto found = past_.find(identity);
  return found == past_.end() ? nullptr : found->second;
}

Node& NodeTable::add_past(std::string identity, std::shared_ptr<Node> node) {
  if (auto* file = dynamic_cast<FileNode*>(node.get())) file->link = FileNode::Link::past;
  node->past_identity = &past_.emplace(std::move(identity), node.get()).first->first;
  return add(std::move(node));
}

template <typename Kind>
Kind& NodeTable::add(std::shared_ptr<Kind> made) {
  if (made->id == 0) made->id = ++last_id_;
  nodes_.emplace(made->id, made);
  return *made;
}

}  // namespace gitkv::fs
