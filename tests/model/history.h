#pragma once

#include "tests/model/machine.h"
#include "tests/model/random.h"
#include "tests/model/snapshot.h"

namespace model {

/// What the model held at each handover, to which `.at` and `.history` are held.
class History {
 public:
  /// The model is now as of `revision`.
  void remember(uint64_t revision);
  /// `gc` has erased these records, with all their versions.
  void forget(const std::vector<Path>& keys);

  /// Checks up to `count` of the revisions, and the versions of up to `count` of the keys.
  void check_some(const Machine& machine, Random& random, size_t count) const;

 private:
  struct Handover {
    uint64_t revision;
    Snapshot tree;
    /// Of the files and symlinks.
    std::map<Path, std::string> values;
  };

  void check_versions(const Machine& machine, const Path& key) const;

  std::vector<Handover> handovers_;
};

/// Throws unless `.at/MOMENT` is as expected.
void require_past_tree(const Snapshot& expected, const Machine& machine, const std::string& moment);
/// Throws if `.history` has any version of the key.
void require_no_versions(const Machine& machine, const Path& key);

}  // namespace model
