#pragma once

#include <set>

#include "tests/model/expiries.h"
#include "tests/model/machine.h"
#include "tests/model/random.h"
#include "tests/model/snapshot.h"

namespace model {

/// What the model held at each handover, to which `.at` and `.history` are held.
class History {
 public:
  explicit History(const Expiries& expiries) : expiries_(expiries) {}

  /// The model is now as of `revision`.
  void remember(uint64_t revision);
  /// `gc` or `purge` has erased these records, with all their versions, under their earlier names too. Returns every
  /// name that may have lost some.
  std::set<Path> forget(const std::vector<Path>& keys);

  /// Checks up to `count` of the revisions, and the versions of up to `count` of the keys.
  void check_some(const Machine& machine, Random& random, size_t count) const;

 private:
  struct Handover {
    uint64_t revision;
    Snapshot tree;
    /// Of the files and symlinks.
    std::map<Path, std::string> values;
    std::map<Path, uint64_t> identities;
    /// How many there had been.
    size_t renames;
    /// Records that may have been erased. If not, they are as they were.
    std::set<Path> doubtful;
  };

  static void check_tree(const Machine& machine, const Handover& handover);
  void check_versions(const Machine& machine, const Path& key) const;

  const Expiries& expiries_;
  std::vector<Handover> handovers_;
};

/// Throws unless `.at/MOMENT` is as expected.
void require_past_tree(const Snapshot& expected, const Machine& machine, const std::string& moment);
/// Throws unless `.history` has just so many versions of the key.
void require_versions(const Machine& machine, const Path& key, size_t count);

}  // namespace model
