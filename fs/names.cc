#include "fs/names.h"

namespace gitkv::fs {
namespace {

std::optional<Key> known_key(Volume& volume, std::string_view name) {
  const std::optional<Uuid> uuid = Uuid::parse(name);
  if (!uuid) return std::nullopt;
  if (const FileNode* file = volume.nodes.current(*uuid)) return file->record.key;
  return volume.store.key_of(*uuid);
}

}  // namespace

Target resolve(Volume& volume, const DirectoryNode& parent, std::string_view name) {
  if (parent.is_past()) throw Error(Fault::read_only, "the past can't be changed");
  if (parent.removed) throw Error(Fault::not_found, "the directory has been removed");
  if (parent.view == View::json) return {View::json, volume.store.bind(Key::from_json(name)), std::nullopt};
  if (name.size() > kNameBytesMax) throw Error(Fault::name_too_long, "the name is too long");
  if (parent.id == kRootNode) {
    if (reserved_node(name)) throw Error(Fault::not_permitted, "the name is reserved");
    if (std::optional<Key> key = known_key(volume, name)) return {View::uuid, std::move(*key), std::nullopt};
  }
  std::string path = join_path(parent.path, name);
  Key key = volume.store.bind(Key::from_string(path));
  const bool is_unknown_uuid = parent.id == kRootNode && Uuid::is_resembled_by(name) &&
                               !volume.store.find(key.uuid()) && !volume.store.is_directory(path);
  if (is_unknown_uuid) throw Error(Fault::unknown_uuid, "a UUID can't be turned back into its key");
  return {parent.view, std::move(key), std::move(path)};
}

std::optional<NodeId> reserved_node(std::string_view name) {
  if (name == ".keys") return kKeysNode;
  if (name == ".json") return kJsonNode;
  if (name == ".at") return kAtNode;
  if (name == ".history") return kHistoryNode;
  if (name == ".status") return kStatusNode;
  return std::nullopt;
}

std::string json_name(const Key& key) {
  std::string name;
  for (const char character : key.text()) name += character == '/' ? "\\u002f" : std::string(1, character);
  return name;
}

}  // namespace gitkv::fs
