#pragma once

#include <functional>
#include <vector>

#include "engine/base/file.h"
#include "mount-tools/record_json.h"

// Records as a tree of ordinary files, with their modes, mtimes and user xattrs.

namespace gitkv::tools {

/// Passes on everything beneath `root`, keyed by its path from there. Links aren't followed.
void read_tree(const Path& root, const std::function<void(Incoming)>& take);

/// Fills a new or empty directory. Entries come in the order of Store::scan, and each must have a path of its own.
class TreeWriter {
 public:
  explicit TreeWriter(Path root);

  void add(const Entry& entry, std::string_view value);
  /// Makes the links, last so that nothing is written through one, and gives the directories their attributes, which
  /// could have kept us from filling them.
  void finish();

 private:
  void set_attributes(const Entry& entry) const;

  Path root_;
  std::vector<Entry> directories_;
  std::vector<std::pair<Entry, std::string>> links_;
};

}  // namespace gitkv::tools
