#include "fs/attributes.h"

#include <sys/xattr.h>
#include <unistd.h>

#include "engine/record/refs.h"
#include "fs/saving.h"

namespace gitkv::fs {
namespace {

Change blank_change() {
  static const Key placeholder = Key::directory("");
  return Change(placeholder);
}

}  // namespace

Found Attributes::get(NodeId id) {
  const Lock lock(volume_.mutex);
  return volume_.describe(volume_.nodes.node(id));
}

Found Attributes::set(NodeId id, const NewAttributes& wanted, const Patience& patience) {
  if (wanted.owner.value_or(getuid()) != getuid() || wanted.group.value_or(getgid()) != getgid()) {
    throw Error(Fault::not_permitted, "files belong to whoever mounted the store");
  }
  Lock lock(volume_.mutex);
  Node& node = volume_.nodes.node(id);
  if (wanted.size) truncate(id, *wanted.size, lock, patience);
  // Until it is set, the access time shown is the mtime; it must not follow a change of that.
  if (wanted.atime || wanted.mtime)
    node.atime = wanted.atime.value_or(to_time(volume_.describe(node).attributes.st_atim));
  node.ctime = wall_time();
  if (!wanted.mode && (!wanted.mtime || wanted.size)) return volume_.describe(node);
  Change change = blank_change();
  if (wanted.mode) change.mode = *wanted.mode & ALLPERMS;
  change.mtime = wanted.mtime;
  return apply(node, std::move(change), lock);
}

void Attributes::truncate(NodeId id, uint64_t size, Lock& lock, const Patience& patience) {
  check_value_size(size);
  const std::shared_ptr<FileNode> file = volume_.nodes.file(id);
  if (file->record.kind != Kind::file) throw Error(Fault::not_permitted, "it can't be changed");
  if (size == 0) file->content = Content::empty();
  load(volume_, *file, lock, patience);
  file->content.resize(size);
  note_content_change(*file, std::nullopt);
  volume_.open_files.insert(file);
  if (file->writers == 0) save(volume_, *file);
  rest_if_idle(volume_, file);
}

Found Attributes::apply(Node& node, Change change, Lock& lock) {
  if (auto* file = dynamic_cast<FileNode*>(&node)) {
    change.key = file->record.key;
    change_attributes(volume_, *file, change);
    return volume_.describe(node);
  }
  const auto* directory = dynamic_cast<DirectoryNode*>(&node);
  if (directory == nullptr || directory->view == View::json) throw Error(Fault::not_permitted, "it can't be changed");
  if (directory->removed) return volume_.describe(node);
  for (DirectoryNode* twin : volume_.nodes.directories_at(directory->path)) {
    if (change.mtime) twin->touched.reset();
  }
  change.key = directory->key;
  if (!volume_.store.find(change.key.uuid())) {
    change.action = Change::Action::replace;
    change.mtime = change.mtime.value_or(volume_.mounted_at);
  }
  volume_.store.write({{std::move(change), std::nullopt}});
  const Found found = volume_.describe(node);
  volume_.make_visible(directory->view, lock);
  return found;
}

std::optional<Record> Attributes::record_of(Node& node) {
  if (const auto* file = dynamic_cast<FileNode*>(&node)) return file->record;
  const auto* directory = dynamic_cast<DirectoryNode*>(&node);
  return directory != nullptr && directory->view != View::json ? volume_.store.find(directory->key.uuid())
                                                               : std::nullopt;
}

std::optional<std::string> Attributes::get_xattr(NodeId id, std::string_view name) {
  const Lock lock(volume_.mutex);
  Node& node = volume_.nodes.node(id);
  if (name.starts_with(kOurXattrPrefix)) {
    const auto* file = dynamic_cast<FileNode*>(&node);
    return file != nullptr ? computed_xattr(*file, name.substr(kOurXattrPrefix.size())) : std::nullopt;
  }
  const std::optional<Record> record = record_of(node);
  if (!record || !record->xattrs.contains(name)) return std::nullopt;
  return record->xattrs.find(name)->second;
}

std::optional<std::string> Attributes::computed_xattr(const FileNode& file, std::string_view name) {
  const Key& key = file.record.key;
  if (name == "key") return key.text();
  if (name == "uuid") return key.uuid().text();
  // The node may not have heard yet that it was published.
  std::optional<Record> record = volume_.store.find(key.uuid());
  if (!record || record->value != file.record.value) record = file.record;
  if (name == "state") return std::string(file.unsaved ? "queued" : volume_.store.state_of(*record));
  if (name == "revision") return std::to_string(record->revision.number);
  if (name == "commit" && file.stored && record->is_record()) return refs_of(record).at(branch_name(key.uuid())).hex();
  return std::nullopt;
}

std::string Attributes::list_xattrs(NodeId id) {
  const Lock lock(volume_.mutex);
  std::string names;
  if (const std::optional<Record> record = record_of(volume_.nodes.node(id))) {
    for (const auto& [name, value] : record->xattrs) names.append(name).push_back('\0');
  }
  return names;
}

void Attributes::set_xattr(NodeId id, const std::string& name, const std::optional<std::string>& value, int flags) {
  if (name.starts_with(kOurXattrPrefix)) throw Error(Fault::not_permitted, "the xattr can't be set");
  if (!is_storable_xattr(name)) throw Error(Fault::bad_encoding, "an xattr's name must be UTF-8");
  Lock lock(volume_.mutex);
  Node& node = volume_.nodes.node(id);
  const std::optional<Record> record = record_of(node);
  const bool exists = record && record->xattrs.contains(name);
  if (exists && (flags & XATTR_CREATE) != 0) throw Error(Fault::exists, "the xattr is set");
  if (!exists && (!value || (flags & XATTR_REPLACE) != 0)) throw Error(Fault::no_attribute, "no such xattr");
  Change change = blank_change();
  change.xattrs[name] = value;
  node.ctime = wall_time();
  apply(node, std::move(change), lock);
}

}  // namespace gitkv::fs
