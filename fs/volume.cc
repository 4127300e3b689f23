#include "fs/volume.h"

#include <unistd.h>

#include <thread>

namespace gitkv::fs {

using namespace std::chrono_literals;

FileNode* Volume::find_file(const Uuid& uuid) {
  std::optional<Record> record = store.find(uuid);
  if (record && !record->value.blob) record.reset();
  if (FileNode* known = nodes.reconcile(uuid, record)) return known;
  return record ? &nodes.add_file(std::move(*record)) : nullptr;
}

FileNode& Volume::file_for(Record record) {
  const Uuid uuid = record.key.uuid();
  std::optional<Record> present(std::move(record));
  FileNode* known = nodes.reconcile(uuid, present);
  return known != nullptr ? *known : nodes.add_file(std::move(*present));
}

std::optional<Record> Volume::entry_of(const DirectoryNode& directory) const {
  if (directory.view == View::json || directory.view == View::history) return std::nullopt;
  if (directory.moment) return directory.past_entry ? *directory.past_entry : std::optional<Record>();
  if (store.protection() == Store::Protection::sealed && !store.unlock()) return std::nullopt;
  return store.find(store.bind(directory.key).uuid());
}

Catalog Volume::catalog_of(const DirectoryNode& directory) const {
  return directory.moment ? store.present().at(*directory.moment) : store.present();
}

Found Volume::describe(Node& node) {
  static const uid_t owner = getuid();
  static const gid_t group = getgid();
  Found found;
  struct stat& attributes = found.attributes;
  attributes.st_ino = node.id;
  attributes.st_uid = owner;
  attributes.st_gid = group;
  attributes.st_nlink = 1;  // For a directory, this tells `find` that its subdirectories aren't counted.
  attributes.st_blksize = 128 << 10;
  Time mtime = mounted_at;

  if (const auto* file = dynamic_cast<FileNode*>(&node)) {
    const Record& record = file->record;
    attributes.st_mode =
        (record.kind == Kind::symlink ? S_IFLNK : S_IFREG) | (record.is_record() ? record.mode : record.mode & 0444);
    attributes.st_size = static_cast<off_t>(file->size());
    attributes.st_blocks = (attributes.st_size + 511) / 512;
    if (file->link == FileNode::Link::unlinked) attributes.st_nlink = 0;
    mtime = record.mtime;
    // Each lookup brings them afresh, and the watcher tells the kernel when an open file's change.
    found.attributes_valid = 1h;
  } else if (const auto* directory = dynamic_cast<DirectoryNode*>(&node)) {
    const std::optional<Record> made = entry_of(*directory);
    attributes.st_mode = S_IFDIR | (made ? made->mode : 0755);
    if (directory->removed) attributes.st_nlink = 0;
    mtime = directory->touched.value_or(made ? made->mtime : mounted_at);
    found.attributes_valid = 1s;
  } else {
    attributes.st_mode = S_IFREG | 0444;
    mtime = wall_time();
  }
  attributes.st_mtim = to_timespec(mtime);
  attributes.st_atim = to_timespec(node.atime.value_or(mtime));
  attributes.st_ctim = to_timespec(node.ctime == Time() ? mtime : node.ctime);
  return found;
}

Found Volume::announce(Node& node, View view) {
  Found found = describe(node);
  found.name_valid = node.id <= kStatusNode ? 24h : leases.grant(view);
  ++node.lookups;
  return found;
}

void Volume::fetch_ahead(const std::vector<Value>& values, Lock& lock, const Patience& patience) {
  if (values.empty()) return;
  lock.unlock();
  store.prefetch(values, patience);
  lock.lock();
}

void Volume::make_visible(View view, Lock& lock) {
  const Instant visible = leases.visible_at(view);
  lock.unlock();
  std::this_thread::sleep_until(visible);
}

void Volume::touch(const std::string& directory) {
  for (DirectoryNode* node : nodes.directories_at(directory)) node->touched = node->ctime = wall_time();
}

}  // namespace gitkv::fs
