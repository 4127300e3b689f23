#include "fs/past.h"

#include <fmt/core.h>

namespace gitkv::fs {
namespace {

/// The versions that are files, under names that sort by time: `2027-03-01T12:00:00Z-r000000012`. Further versions in
/// one revision add `.00002` and so on.
std::vector<Child> named_versions(std::vector<Entry> versions) {
  std::vector<Child> children;
  Revision previous;
  int repeats = 0;
  for (Entry& version : versions) {
    if (!version.is_record()) continue;
    repeats = std::exchange(previous, version.revision) == version.revision ? repeats + 1 : 1;
    std::string name = fmt::format("{}-r{:09}", iso_time(version.published), version.revision.number);
    if (repeats > 1) name += fmt::format(".{:05}", repeats);
    version.mode &= ~0222U;
    children.push_back({std::move(name), Record(std::move(version), false)});
  }
  return children;
}

std::optional<Revision> revision_in(std::string_view version_name) {
  const size_t mark = version_name.find("Z-r");
  if (mark == std::string_view::npos) return std::nullopt;
  version_name.remove_prefix(mark + 3);
  return Revision{parse_integer<uint32_t>(take_until(version_name, '.')).value_or(0)};
}

/// The key that a name in `parent` would have; nothing if no key could be spelt so.
std::optional<Key> key_named(Store& store, const DirectoryNode& parent, std::string_view name) {
  try {
    return store.bind(parent.view == View::json ? Key::from_json(name)
                                                : Key::from_string(join_path(parent.path, name)));
  } catch (const Error& error) {
    if (error.fault() == Fault::no_key) throw;
    return std::nullopt;
  }
}

}  // namespace

std::vector<Child> history_children(const History& history, const DirectoryNode& directory) {
  std::vector<Child> children;
  if (directory.id != kHistoryNode) children = named_versions(history.versions(directory.key.uuid()));
  for (const std::string& name : history.names_in(directory.path)) children.push_back({name, std::nullopt});
  return children;
}

Node& past_node(Volume& volume, const DirectoryNode& parent, Child child) {
  // The kernel keeps its hold on a name only while lookups give the same node.
  const Place place = child.record ? child.record->place() : Place();
  std::string identity = fmt::format("{}/{}/{}.{}", parent.id, child.name, place.revision.number, place.ordinal);
  if (Node* known = volume.nodes.past(identity)) return *known;
  if (child.record)
    return volume.nodes.add_past(std::move(identity), std::make_shared<FileNode>(std::move(*child.record)));

  std::shared_ptr<DirectoryNode> directory;
  if (parent.is_top() && (child.name == ".keys" || child.name == ".json")) {
    directory = std::make_shared<DirectoryNode>(child.name == ".keys" ? View::keys : View::json, "");
  } else {
    directory = std::make_shared<DirectoryNode>(parent.view, join_path(parent.path, child.name));
  }
  directory->moment = parent.moment;
  if (const auto entry =
          parent.moment ? volume.catalog_of(parent).find(volume.store.bind(directory->key).uuid()) : std::nullopt) {
    directory->past_entry = std::make_unique<Record>(*entry);
  }
  if (parent.view == View::history) {
    const std::optional<Uuid> uuid = parent.id == kHistoryNode ? Uuid::parse(child.name) : std::nullopt;
    directory->key = (uuid ? volume.store.key_of(*uuid) : std::nullopt)
                         .value_or(volume.store.bind(Key::from_string(directory->path)));
  }
  return volume.nodes.add_past(std::move(identity), std::move(directory));
}

bool Past::owns(NodeId directory) {
  const Lock lock(volume_.mutex);
  return volume_.nodes.directory(directory).is_past();
}

std::optional<Found> Past::lookup(NodeId parent, std::string_view name, const Patience& patience) {
  if (parent == kAtNode) return lookup_moment(name, patience);
  Lock lock(volume_.mutex);
  // The kernel holds it during the request, and nothing changes a node of the past.
  const DirectoryNode& directory = volume_.nodes.directory(parent);
  lock.unlock();
  return directory.moment ? lookup_at(directory, name, patience) : lookup_in_history(directory, name, patience);
}

Found Past::lookup_moment(std::string_view name, const Patience& patience) {
  const Moment moment = volume_.store.resolve(parse_when(name, wall_time()), patience);
  const Lock lock(volume_.mutex);
  std::string identity = fmt::format("{}@{}.{}", name, moment.revision.number, moment.day.number);
  Node* node = volume_.nodes.past(identity);
  if (node == nullptr) {
    auto directory = std::make_shared<DirectoryNode>(View::top, "");
    directory->moment = moment;
    node = &volume_.nodes.add_past(std::move(identity), std::move(directory));
  }
  return volume_.announce(*node, View::history);
}

std::optional<Found> Past::lookup_at(const DirectoryNode& parent, std::string_view name, const Patience& patience) {
  const Catalog catalog = volume_.store.at(*parent.moment, patience);
  const std::optional<Key> key = key_named(volume_.store, parent, name);
  const bool is_directory = (parent.is_top() && (name == ".keys" || name == ".json")) ||
                            (key && parent.view != View::json && catalog.is_directory(*key->string()));
  if (is_directory) return announce(parent, {std::string(name), std::nullopt});
  const std::optional<Uuid> uuid = parent.is_top() ? Uuid::parse(name) : std::nullopt;
  std::optional<Record> record = uuid ? catalog.find(*uuid) : std::nullopt;
  if (!record && key) record = catalog.find(key->uuid());
  if (!record || !record->is_record()) return std::nullopt;
  return announce(parent, {std::string(name), std::move(record)});
}

std::optional<Found> Past::lookup_in_history(const DirectoryNode& parent, std::string_view name,
                                             const Patience& patience) {
  const History history = volume_.store.history(patience);
  if (const std::optional<Revision> revision = parent.id == kHistoryNode ? std::nullopt : revision_in(name)) {
    for (Child& version : named_versions(history.versions(parent.key.uuid(), revision))) {
      if (version.name == name) return announce(parent, std::move(version));
    }
  }
  const std::optional<Uuid> uuid = parent.id == kHistoryNode ? Uuid::parse(name) : std::nullopt;
  const std::optional<Key> key = key_named(volume_.store, parent, name);
  const bool is_known = key && ((uuid && history.key_of(*uuid)) || history.key_of(key->uuid()) ||
                                history.key_of(volume_.store.bind(Key::directory(*key->string())).uuid()) ||
                                !history.names_in(*key->string(), 1).empty() || volume_.store.find(key->uuid()));
  return is_known ? announce(parent, {std::string(name), std::nullopt}) : std::optional<Found>();
}

Found Past::announce(const DirectoryNode& parent, Child child) {
  const Lock lock(volume_.mutex);
  return volume_.announce(past_node(volume_, parent, std::move(child)), View::history);
}

}  // namespace gitkv::fs
