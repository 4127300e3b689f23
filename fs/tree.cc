#include "fs/tree.h"

#include <fcntl.h>

#include "engine/record/expiry.h"
#include "fs/saving.h"

namespace gitkv::fs {
namespace {

Edit removal(const Key& key) { return {Change(key, Change::Action::remove), std::nullopt}; }

Edit new_directory(std::string_view path, std::optional<uint32_t> mode) {
  Change change(Key::directory(path), Change::Action::replace);
  change.mode = mode;
  change.mtime = wall_time();
  return {std::move(change), std::nullopt};
}

const std::string& directory_path(const Target& target) {
  if (!target.path) throw Error(Fault::not_permitted, "only a path can be a directory");
  return *target.path;
}

void require_record_key(const Target& target) {
  if (target.key.space() != Key::Space::record)
    throw Error(Fault::not_permitted, "a conflict's loser can't be changed");
}

/// Gives the node of a file that has been renamed what the store made of it, but for what is yet to be saved.
void follow_move(FileNode& file, const Entry& moved) {
  take_settings(file, moved);
  const bool was_encrypted_anew = moved.value.is_encrypted() && file.link == FileNode::Link::current;
  if (was_encrypted_anew) file.record.value = moved.value;
  if (!file.unsaved) return;
  Change& unsaved = file.unsaved->change;
  if (was_encrypted_anew) unsaved.base = Base::of(moved);
  file.record.expires = unsaved.expires.value_or(moved.expires);
  file.record.ttl = unsaved.ttl.value_or(moved.ttl);
  file.record.encrypted = unsaved.encrypt.value_or(moved.encrypted);
}

bool is_directory(const Node* node) { return dynamic_cast<const DirectoryNode*>(node) != nullptr; }

}  // namespace

std::optional<Found> Tree::lookup(NodeId parent, std::string_view name) {
  const Lock lock(volume_.mutex);
  volume_.nodes.put_to_sleep();
  if (const std::optional<NodeId> reserved = parent == kRootNode ? reserved_node(name) : std::nullopt) {
    return volume_.announce(volume_.nodes.node(*reserved), View::top);
  }
  try {
    const Target target = resolve(volume_, volume_.nodes.directory(parent), name);
    Node* node = find(target);
    return node != nullptr ? volume_.announce(*node, target.view) : std::optional<Found>();
  } catch (const Error& error) {
    // Why a name is impossible is told to whoever tries to create it.
    const Fault fault = error.fault();
    if (fault == Fault::invalid || fault == Fault::bad_encoding || fault == Fault::unknown_uuid ||
        fault == Fault::not_permitted) {
      return std::nullopt;
    }
    throw;
  }
}

void Tree::forget(NodeId id, uint64_t lookups) {
  const Lock lock(volume_.mutex);
  volume_.nodes.forget(id, lookups);
}

Node* Tree::find(const Target& target) {
  if (target.path && volume_.store.is_directory(*target.path))
    return &volume_.nodes.directory_at(target.view, *target.path);
  return volume_.find_file(target.key.uuid());
}

Target Tree::vacant(NodeId parent, std::string_view name) {
  Target target = resolve(volume_, volume_.nodes.directory(parent), name);
  require_record_key(target);
  if (find(target) != nullptr) throw Error(Fault::exists, "the name is taken");
  return target;
}

Found Tree::create(NodeId parent, std::string_view name, uint32_t mode, int flags) {
  const Lock lock(volume_.mutex);
  const DirectoryNode& directory = volume_.nodes.directory(parent);
  const Target target = resolve(volume_, directory, name);
  require_record_key(target);
  if (Node* node = find(target)) {
    if (is_directory(node)) throw Error(Fault::is_directory, "the name is a directory's");
    const bool is_file = volume_.nodes.file(node->id)->record.kind == Kind::file;
    if ((flags & O_EXCL) != 0 || !is_file) throw Error(Fault::exists, "the name is taken");
    return volume_.announce(*node, target.view);
  }
  volume_.touch(directory.path);
  return volume_.announce(begin_file(volume_, target.key, mode & ALLPERMS, (flags & O_APPEND) != 0), target.view);
}

Found Tree::make_empty_file(NodeId parent, std::string_view name, uint32_t mode) {
  return make_record(parent, name, Kind::file, mode & ALLPERMS, "");
}

Found Tree::make_symlink(NodeId parent, std::string_view name, std::string_view destination) {
  return make_record(parent, name, Kind::symlink, ACCESSPERMS, destination);
}

Found Tree::make_record(NodeId parent, std::string_view name, Kind kind, uint32_t mode, std::string_view value) {
  const Lock lock(volume_.mutex);
  const Target target = vacant(parent, name);
  Edit edit = Edit::put(target.key, value);
  edit.change.action = Change::Action::replace;
  edit.change.kind = kind;
  edit.change.mode = mode;
  volume_.store.write({edit});
  volume_.touch(volume_.nodes.directory(parent).path);
  return volume_.announce(volume_.file_for({changed(std::nullopt, edit.change, wall_time()), true}), target.view);
}

Found Tree::make_directory(NodeId parent, std::string_view name, uint32_t mode) {
  const Lock lock(volume_.mutex);
  const Target target = vacant(parent, name);
  const std::string& path = directory_path(target);
  volume_.store.write({new_directory(path, mode & ALLPERMS)});
  volume_.touch(volume_.nodes.directory(parent).path);
  return volume_.announce(volume_.nodes.directory_at(target.view, path), target.view);
}

void Tree::unlink(NodeId parent, std::string_view name) {
  Lock lock(volume_.mutex);
  const Target target = resolve(volume_, volume_.nodes.directory(parent), name);
  const Node* node = find(target);
  if (node == nullptr) throw Error(Fault::not_found, "no such key");
  if (is_directory(node)) throw Error(Fault::is_directory, "the name is a directory's");
  if (const std::string_view directory = target.path ? parent_path(*target.path) : "";
      directory.empty() || volume_.store.find(volume_.store.bind(Key::directory(directory)).uuid())) {
    keep_open_versions(target.key.uuid());
    if (const std::optional<Record> record = volume_.store.find(target.key.uuid())) {
      Edit edit = removal(target.key);
      edit.change.base = Base::of(record);
      volume_.store.release_draft(volume_.store.keep_draft(0, std::move(edit)));
    }
  } else {
    volume_.store.together([&] {
      remove_record(target.key);
      keep_parent(target);
    });
  }
  unlink_nodes(target.key.uuid());
  volume_.lock_names.unlink(target.key.uuid());
  volume_.departures.take(target.key.uuid());
  volume_.touch(volume_.nodes.directory(parent).path);
  volume_.make_visible(target.view, lock);
}

void Tree::remove_directory(NodeId parent, std::string_view name) {
  Lock lock(volume_.mutex);
  const Target target = resolve(volume_, volume_.nodes.directory(parent), name);
  const Node* node = find(target);
  if (node == nullptr) throw Error(Fault::not_found, "no such directory");
  if (!is_directory(node)) throw Error(Fault::not_directory, "the name is a file's");
  require_empty(*target.path);
  volume_.store.together([&] {
    volume_.store.write({removal(Key::directory(*target.path))});
    keep_parent(target);
  });
  volume_.nodes.remove_directory(*target.path);
  volume_.touch(volume_.nodes.directory(parent).path);
  volume_.make_visible(target.view, lock);
}

void Tree::rename(NodeId parent, std::string_view name, NodeId new_parent, std::string_view new_name, bool may_replace,
                  const Patience& patience) {
  Lock lock(volume_.mutex);
  // So that `cmd > tmp && mv tmp k` queues one whole value.
  await_closing(volume_, resolve(volume_, volume_.nodes.directory(parent), name).key, lock);
  const auto source = [&] { return resolve(volume_, volume_.nodes.directory(parent), name); };
  const auto destination = [&] { return resolve(volume_, volume_.nodes.directory(new_parent), new_name); };
  if (volume_.store.protection() != Store::Protection::none)
    volume_.fetch_ahead(values_to_encrypt(source(), destination()), lock, patience);
  const Target from = source();
  const Target to = destination();
  require_record_key(from);
  require_record_key(to);
  const Node* moved = find(from);
  const Node* replaced = find(to);
  if (moved == nullptr) throw Error(Fault::not_found, "no such key");
  if (replaced != nullptr && !may_replace) throw Error(Fault::exists, "the name is taken");
  if (replaced != nullptr && is_directory(moved) != is_directory(replaced)) {
    throw Error(is_directory(moved) ? Fault::not_directory : Fault::is_directory,
                "a file and a directory can't replace each other");
  }
  if (is_directory(moved)) {
    move_directory(from, to);
  } else if (from.key != to.key) {
    volume_.store.together([&] {
      move_record(from.key, to.key);
      keep_parent(from);
    });
    move_nodes(from.key, to.key);
  }
  volume_.touch(volume_.nodes.directory(parent).path);
  volume_.touch(volume_.nodes.directory(new_parent).path);
  // The kernel mends only the two names that it was given; with two views, each has a stale name in the other.
  volume_.make_visible(from.view == to.view ? from.view : View::json, lock);
}

std::vector<FileNode*> Tree::unstored_beneath(const std::string& path) {
  std::vector<FileNode*> files;
  for (const auto& file : volume_.open_files) {
    const bool is_new = !file->stored && file->link == FileNode::Link::current;
    if (is_new && file->record.key.string().value_or("").starts_with(path + "/")) files.push_back(file.get());
  }
  return files;
}

void Tree::require_empty(const std::string& path) {
  if (volume_.store.present().has_children(path) || !unstored_beneath(path).empty())
    throw Error(Fault::not_empty, "the directory is not empty");
}

void Tree::keep_open_versions(const Uuid& uuid) {
  for (FileNode* file : volume_.nodes.versions(uuid)) {
    if (file->handles > 0 && !file->content.is_loaded())
      file->content = Content(volume_.store.read_cached(file->record));
  }
}

void Tree::remove_record(const Key& key) {
  keep_open_versions(key.uuid());
  if (volume_.store.find(key.uuid())) volume_.store.write({removal(key)});
}

void Tree::unlink_nodes(const Uuid& uuid) {
  volume_.nodes.unlink_dormant(uuid);
  for (FileNode* file : volume_.nodes.versions(uuid)) {
    discard_unsaved(volume_, *file);
    volume_.nodes.unlink(*file);
  }
}

std::vector<Value> Tree::values_to_encrypt(const Target& from, const Target& to) {
  std::vector<Value> values;
  const auto add = [&](const Record& record, bool lands_encrypted) {
    if (!record.value.is_encrypted() && !lands_encrypted) return;
    volume_.store.require_readable(record);
    values.push_back(record.value);
  };
  if (is_directory(find(from))) {
    volume_.store.present().scan(*from.path + "/", [&](const Record& record) { add(record, false); });
  } else if (const std::optional<Record> record = volume_.store.find(from.key.uuid())) {
    const std::optional<Record> replaced = volume_.store.find(to.key.uuid());
    add(*record, replaced && replaced->encrypted);
  }
  return values;
}

void Tree::move_record(const Key& from, const Key& to) {
  const FileNode* file = volume_.nodes.current(from.uuid());
  const std::optional<Record> record = volume_.store.find(from.uuid());
  // A new file that is still open has nothing to move yet. It hides what `to` has, and replaces that when it closes.
  if (!record || (file != nullptr && !file->stored)) return remove_record(from);
  // Ciphertext can only be read under the key that it was made for.
  if (record->value.is_encrypted()) keep_open_versions(from.uuid());
  volume_.store.move(*record, to);
  if (record->is_record()) volume_.departures.note(*record);
}

void Tree::move_nodes(const Key& from, const Key& to) {
  unlink_nodes(to.uuid());
  volume_.nodes.rekey_dormant(from.uuid(), to.uuid());
  volume_.lock_names.rename(from.uuid(), to.uuid());
  for (FileNode* file : volume_.nodes.versions(from.uuid())) {
    if (file->link == FileNode::Link::superseded && file->record.value.is_encrypted() && !file->content.is_loaded()) {
      volume_.nodes.unlink(*file);
      continue;
    }
    volume_.nodes.rekey(*file, to);
    file->record.queued = true;
    if (const auto moved = file->stored ? volume_.store.find(to.uuid()) : std::nullopt) follow_move(*file, *moved);
    if (!file->unsaved) continue;
    if (!file->stored) {
      file->unsaved->change.action = Change::Action::replace;
      const std::optional<Record> replaced = volume_.store.find(to.uuid());
      file->unsaved->change.base = Base::of(replaced);
      if (replaced) keep_expiry_of(*replaced, file->unsaved->change, wall_time());
      if (replaced && replaced->encrypted) file->unsaved->change.encrypt = file->record.encrypted = true;
      file->unsaved->appended_from.reset();
    }
    if (file->unsaved->draft == 0) continue;
    file->unsaved->is_draft_current = false;
    keep_draft(volume_, *file);
  }
}

void Tree::move_directory(const Target& from, const Target& to) {
  const std::string& old_path = *from.path;
  const std::string& new_path = directory_path(to);
  if (new_path == old_path) return volume_.nodes.move_directory(old_path, new_path, from.view, to.view);
  if ((new_path + "/").starts_with(old_path + "/")) throw Error(Fault::invalid, "a directory can't move into itself");
  require_empty(new_path);

  std::vector<std::pair<Key, Key>> moves;
  const auto plan = [&](const Key& key) {
    const std::string path = key.string()->replace(0, old_path.size(), new_path);
    moves.emplace_back(
        key, volume_.store.bind(key.space() == Key::Space::directory ? Key::directory(path) : Key::from_string(path)));
  };
  volume_.store.together([&] {
    volume_.store.present().scan_with_directories(old_path + "/", [&](const Record& record) {
      const FileNode* file = volume_.nodes.current(record.key.uuid());
      if (file == nullptr || file->stored) plan(record.key);
    });
    for (const FileNode* file : unstored_beneath(old_path)) plan(file->record.key);
    for (const auto& [old_key, new_key] : moves) move_record(old_key, new_key);
    keep_parent(from);
  });
  for (const auto& [old_key, new_key] : moves) move_nodes(old_key, new_key);
  volume_.nodes.move_directory(old_path, new_path, from.view, to.view);
}

void Tree::keep_parent(const Target& removed) {
  const std::string_view parent = removed.path ? parent_path(*removed.path) : "";
  if (!volume_.store.is_directory(parent)) volume_.store.write({new_directory(parent, std::nullopt)});
}

}  // namespace gitkv::fs
