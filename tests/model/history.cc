#include "tests/model/history.h"

#include <algorithm>

#include "tests/model/names.h"
#include "tests/model/trial.h"

namespace model {
namespace {

std::string value_at(const Path& path) {
  return is_symlink(path) ? "-> " + read_symlink(path).string() : describe_bytes(read_file(path));
}

/// Oldest first. The directories among them belong to longer keys.
std::vector<Path> versions_of(const Machine& machine, const Path& key) {
  const Path directory = machine.mount_point() / ".history" / key;
  std::vector<Path> versions;
  if (!exists(directory)) return versions;
  for (const DirectoryEntry& entry : list_directory(directory)) {
    if (!is_directory(symlink_status(directory / entry.name))) versions.push_back(directory / entry.name);
  }
  return versions;
}

template <typename Item>
std::vector<Item> sample(std::vector<Item> items, size_t count, Random& random) {
  while (items.size() > count) items.erase(items.begin() + static_cast<ptrdiff_t>(random.below(items.size())));
  return items;
}

}  // namespace

void History::remember(uint64_t revision) {
  if (revision == (handovers_.empty() ? 0 : handovers_.back().revision)) return;
  note("the model is r" + std::to_string(revision));
  handovers_.push_back(
      {revision, take_snapshot(kModelRoot), {}, expiries_.identities(), expiries_.renames().size(), {}});
  for (const Path& key : model_records()) handovers_.back().values[key] = value_at(kModelRoot / key);
}

std::set<Path> History::forget(const std::vector<Path>& keys) {
  // For each name that led to one of the keys, the number of renames before the last one that did so.
  std::map<Path, size_t> led_until;
  std::set<uint64_t> erased;
  for (const Path& key : keys) {
    led_until[key] = expiries_.renames().size();
    erased.insert(handovers_.back().identities.at(key));
  }
  for (size_t index = expiries_.renames().size(); index-- > 0;) {
    const auto& [from, to] = expiries_.renames()[index];
    if (led_until.contains(to)) led_until.try_emplace(from, index);
  }

  std::set<Path> names;
  for (const auto& [name, until] : led_until) {
    names.insert(name);
    for (Handover& handover : handovers_) {
      const auto record = handover.identities.find(name);
      if (record == handover.identities.end() || handover.renames > until) continue;
      handover.values.erase(name);
      if (erased.contains(record->second) || std::ranges::count(keys, name) > 0) {
        handover.tree.erase(name);
      } else {
        // Another file had the name. Whether the store saw a break between the two depends on how writes were merged.
        handover.doubtful.insert(name);
      }
    }
  }
  return names;
}

void History::check_some(const Machine& machine, Random& random, size_t count) const {
  std::set<Path> keys;
  for (const Handover& handover : handovers_) {
    for (const auto& [key, value] : handover.values) keys.insert(key);
  }
  for (const Handover& handover : sample(handovers_, count, random)) check_tree(machine, handover);
  for (const Path& key : sample<Path>({keys.begin(), keys.end()}, count, random)) check_versions(machine, key);
}

void History::check_tree(const Machine& machine, const Handover& handover) {
  const std::string moment = "r" + std::to_string(handover.revision);
  Snapshot expected = handover.tree;
  for (const Path& key : handover.doubtful) {
    if (!exists(symlink_status(machine.mount_point() / ".at" / moment / ".keys" / key))) expected.erase(key);
  }
  require_past_tree(expected, machine, moment);
}

void History::check_versions(const Machine& machine, const Path& key) const {
  note(machine.name() + ": read the versions of '" + key.string() + "'");
  const std::vector<Path> versions = versions_of(machine, key);
  auto version = versions.begin();
  for (const Handover& handover : handovers_) {
    const auto held = handover.values.find(key);
    if (held == handover.values.end()) continue;
    // Versions from between the handovers may or may not have been published. One may span several handovers.
    while (version != versions.end() && value_at(*version) != held->second) ++version;
    if (version != versions.end()) continue;
    throw std::runtime_error(machine.name() + "/.history/" + key.string() + " lacks, or has out of order, what r" +
                             std::to_string(handover.revision) + " held: " + held->second);
  }
}

void require_past_tree(const Snapshot& expected, const Machine& machine, const std::string& moment) {
  note(machine.name() + ": compare .at/" + moment);
  require_tree(expected, machine.mount_point() / ".at" / moment / ".keys");
}

void require_versions(const Machine& machine, const Path& key, size_t count) {
  require_equal("the versions of '" + key.string() + "' that are left on " + machine.name(), std::to_string(count),
                std::to_string(versions_of(machine, key).size()));
}

}  // namespace model
