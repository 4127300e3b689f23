#include "fs/attributes.h"

#include <sys/xattr.h>
#include <unistd.h>

#include "engine/record/expiry.h"
#include "engine/record/properties.h"
#include "engine/record/refs.h"
#include "fs/saving.h"

namespace gitkv::fs {
namespace {

constexpr std::string_view kEncryptXattr = "user.gitkv.encrypt";

/// An empty change to what the node stands for.
Change change_of(const Node& node) {
  if (const auto* file = dynamic_cast<const FileNode*>(&node)) return Change(file->record.key);
  const auto* directory = dynamic_cast<const DirectoryNode*>(&node);
  if (directory != nullptr && directory->is_past()) throw Error(Fault::read_only, "the past can't be changed");
  if (directory == nullptr || directory->view == View::json) throw Error(Fault::not_permitted, "it can't be changed");
  return Change(directory->key);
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
  const std::shared_ptr<Node> held = volume_.nodes.hold(id);
  Node& node = *held;
  if (node.past_identity != nullptr) throw Error(Fault::read_only, "the past can't be changed");
  if (wanted.size) truncate(id, *wanted.size, lock, patience);
  // Until it is set, the access time shown is the mtime; it must not follow a change of that.
  if (wanted.atime || wanted.mtime)
    node.atime = wanted.atime.value_or(to_time(volume_.describe(node).attributes.st_atim));
  node.ctime = wall_time();
  if (!wanted.mode && (!wanted.mtime || wanted.size)) return volume_.describe(node);
  Change change = change_of(node);
  if (wanted.mode) change.mode = *wanted.mode & ALLPERMS;
  change.mtime = wanted.mtime;
  return apply(node, std::move(change), lock);
}

void Attributes::truncate(NodeId id, uint64_t size, Lock& lock, const Patience& patience) {
  check_value_size(size);
  volume_.store.require_sendable(size);
  const std::shared_ptr<FileNode> file = volume_.nodes.file(id);
  file->require_changeable();
  require_write_access(volume_, *file);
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
    change_attributes(volume_, *file, change);
    return volume_.describe(node);
  }
  const DirectoryNode* directory = &volume_.nodes.directory(node.id);
  if (directory->removed) return volume_.describe(node);
  for (DirectoryNode* twin : volume_.nodes.directories_at(directory->path)) {
    if (change.mtime) twin->touched.reset();
  }
  if (!volume_.entry_of(*directory)) {
    change.action = Change::Action::replace;
    change.mtime = change.mtime.value_or(volume_.mounted_at);
  }
  volume_.store.write({{std::move(change), std::nullopt}});
  const Found found = volume_.describe(node);
  volume_.make_visible(directory->view, lock);
  return found;
}

std::optional<Record> Attributes::record_of(Node& node, Lock& lock) {
  if (const auto* directory = dynamic_cast<DirectoryNode*>(&node)) return volume_.entry_of(*directory);
  const auto* file = dynamic_cast<FileNode*>(&node);
  if (file == nullptr) return std::nullopt;
  // A file gets its expiry when it is queued.
  if (file->unsaved) await_closing(volume_, file->record.key, lock);
  // The node may not have heard yet of its expiry, or that it was published.
  if (file->link == FileNode::Link::current)
    volume_.nodes.reconcile(file->record.key.uuid(), volume_.store.find(file->record.key.uuid()));
  return file->record;
}

std::optional<std::string> Attributes::get_xattr(NodeId id, std::string_view name) {
  Lock lock(volume_.mutex);
  const std::shared_ptr<Node> held = volume_.nodes.hold(id);
  Node& node = *held;
  const std::optional<Record> record = record_of(node, lock);
  if (name == kEncryptXattr) return encryption_of(node, record);
  if (!record) return std::nullopt;
  if (!name.starts_with(kOurXattrPrefix))
    return record->xattrs.contains(name) ? record->xattrs.find(name)->second : std::optional<std::string>();
  name.remove_prefix(kOurXattrPrefix.size());
  if (std::optional<std::string> setting = property_of(*record, name)) return setting;
  const auto* file = dynamic_cast<FileNode*>(&node);
  return file != nullptr ? computed_xattr(*file, name) : std::nullopt;
}

std::optional<std::string> Attributes::encryption_of(const Node& node, const std::optional<Record>& record) {
  if (dynamic_cast<const FileNode*>(&node) != nullptr) return record->encrypted ? "on" : "off";
  if (std::optional<std::string> own = record ? property_of(*record, "encrypt") : std::nullopt) return own;
  const bool is_top = node.id == kRootNode || node.id == kKeysNode;
  return is_top && volume_.store.protection() != Store::Protection::none ? "on" : std::optional<std::string>();
}

std::optional<std::string> Attributes::computed_xattr(const FileNode& file, std::string_view name) {
  const Key& key = file.record.key;
  if (name == "key") return key.text();
  if (name == "uuid") return key.uuid().text();
  const Record& record = file.record;
  if (name == "state") return std::string(file.unsaved ? "queued" : volume_.store.state_of(record));
  if (name == "revision") return std::to_string(record.revision.number);
  if (name == "url" && record.is_record()) return volume_.store.url_of(key.uuid());
  if (name == "commit" && file.stored && record.is_record() && volume_.store.setting("layout") == "branches")
    return refs_of(record).at(branch_name(key.uuid())).hex();
  return std::nullopt;
}

std::string Attributes::list_xattrs(NodeId id) {
  Lock lock(volume_.mutex);
  std::string names;
  if (const std::optional<Record> record = record_of(*volume_.nodes.hold(id), lock)) {
    for (const auto& [name, value] : record->xattrs) names.append(name).push_back('\0');
    // The kernel lets nobody read a link's user xattrs.
    if (record->expires && record->kind == Kind::file) names.append(kOurXattrPrefix).append("expires").push_back('\0');
    // A file's `off` isn't listed, or copying the file over another would decrypt that one for good.
    const bool lists_encryption = record->kind == Kind::directory ? record->encrypted || record->off
                                                                  : record->kind == Kind::file && record->encrypted;
    if (lists_encryption) names.append(kEncryptXattr).push_back('\0');
  }
  return names;
}

void Attributes::set_xattr(NodeId id, const std::string& name, const std::optional<std::string>& value, int flags,
                           const Patience& patience) {
  const bool is_ours = name.starts_with(kOurXattrPrefix);
  if (!is_ours && !is_storable_xattr(name)) throw Error(Fault::bad_encoding, "an xattr's name must be UTF-8");
  Lock lock(volume_.mutex);
  const std::shared_ptr<Node> held = volume_.nodes.hold(id);
  Node& node = *held;
  if (is_ours) await_closing(volume_, change_of(node).key, lock);
  const std::optional<Record> record = record_of(node, lock);
  Change change = change_of(node);
  bool exists = record && record->xattrs.contains(name);
  if (is_ours) {
    const std::string setting = name.substr(kOurXattrPrefix.size());
    set_property(change, setting, value, wall_time());
    exists = record && property_of(*record, setting);
    if (name == kEncryptXattr && !value) return;
    if (change.encrypt && record && record->value.blob && *change.encrypt != record->value.is_encrypted()) {
      volume_.fetch_ahead({record->value}, lock, patience);
      change.key = change_of(node).key;
    }
  } else {
    change.xattrs[name] = value;
  }
  if (exists && (flags & XATTR_CREATE) != 0) throw Error(Fault::exists, "the xattr is set");
  if (!exists && (!value || (flags & XATTR_REPLACE) != 0)) throw Error(Fault::no_attribute, "no such xattr");
  node.ctime = wall_time();
  apply(node, std::move(change), lock);
}

}  // namespace gitkv::fs
