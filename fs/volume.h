#pragma once

#include <sys/stat.h>

#include <mutex>
#include <set>

#include "engine/store.h"
#include "fs/departures.h"
#include "fs/leases.h"
#include "fs/lock_names.h"
#include "fs/node_table.h"
#include "fs/read_ahead.h"

namespace gitkv::fs {

/// What `ls` shows at the top.
enum class Names : uint8_t { uuid, keys };

/// The kernel's answer to a lookup.
struct Found {
  struct stat attributes {};
  Duration attributes_valid{};
  Duration name_valid{};
};

using Lock = std::unique_lock<std::mutex>;

/// The state that all the parts of a mounted filesystem share.
///
/// One mutex guards it, and every node. It is taken before the store's own locks, and never held while waiting for the
/// network, for a disk flush, or for the kernel.
struct Volume {
  Volume(Store& mounted, Names listed) : store(mounted), names(listed) {}

  /// The node for the record that `uuid` has now; null if there is none.
  FileNode* find_file(const Uuid& uuid);
  FileNode& file_for(Record record);

  /// What is stored of a directory, if it was made explicitly.
  [[nodiscard]] std::optional<Record> entry_of(const DirectoryNode& directory) const;
  [[nodiscard]] Catalog catalog_of(const DirectoryNode& directory) const;

  /// A node's attributes, as `stat` gives them.
  Found describe(Node& node);
  /// The same, for a reply that tells the kernel of the node under a name in `view`.
  Found announce(Node& node, View view);
  /// Brings values that are about to be encrypted or decrypted to this machine, releasing the lock meanwhile.
  void fetch_ahead(const std::vector<Value>& values, Lock& lock, const Patience& patience);
  /// Releases the lock, and returns once what was changed through `view` shows through every other.
  void make_visible(View view, Lock& lock);
  /// Notes that a name in the directory has come or gone.
  void touch(const std::string& directory);

  Store& store;
  const Names names;
  const Time mounted_at = wall_time();

  std::mutex mutex;
  NodeTable nodes{[this](const Uuid& uuid) { return store.find(uuid); }};
  Leases leases;
  LockNames lock_names;
  Departures departures;
  ReadAhead read_ahead{store};
  /// The files that are open, or that still have unsaved changes.
  std::set<std::shared_ptr<FileNode>> open_files;
};

}  // namespace gitkv::fs
