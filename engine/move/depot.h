#pragma once

#include <string>
#include <vector>

#include "engine/base/file.h"
#include "engine/git/remote.h"
#include "engine/move/observer.h"

namespace gitkv::move {

struct Object {
  ObjectId id;
  uint64_t size = 0;  ///< Uncompressed.
  bool is_blob = false;
};

/// Where objects wait on their way from one repository to another: a bare repository without refs, in the state
/// directory. It outlasts a move that is cut short, so that the next one needn't fetch them again.
class Depot {
 public:
  /// Throws Fault::would_block if another process is using it. A local `source` is read in place.
  Depot(const Path& state_directory, Address source);

  /// Fetches what is missing of all that `refs` reach.
  void stock(const Address& from, const git::Refs& refs, const Observer& observer, const Patience& patience);
  void add(std::string_view pack, const Patience& patience);
  /// Empties it. It may hold what has been purged since.
  void clear();

  /// Those of `ids` that it has, in order.
  std::vector<Object> find(const std::vector<ObjectId>& ids, const Patience& patience);
  /// All that `tips` reach, perhaps less what `known` reach. Throws if any of it is missing.
  std::vector<ObjectId> walk(const std::vector<ObjectId>& tips, const std::vector<ObjectId>& known,
                             const Patience& patience);
  /// What it has of all that `tips` reach.
  std::vector<ObjectId> walk_loosely(const std::vector<ObjectId>& tips, const Patience& patience);
  /// Whether any file that `tips` reach stands for one that Git LFS keeps.
  bool has_lfs_pointer(const std::vector<ObjectId>& tips, const Patience& patience);
  /// A pack of these objects and no others.
  std::string pack(const std::vector<ObjectId>& ids, const Patience& patience);

 private:
  void download(const Address& from, const std::vector<ObjectId>& wants, const Observer& observer,
                const Patience& patience);
  /// Makes the repository if need be, and returns git's output.
  std::string git(std::vector<std::string> arguments, std::string_view input, const Patience& patience);
  void create(const Patience& patience);

  FileLock lock_;
  Path path_;
  Address source_;
  bool exists_ = false;
};

std::vector<ObjectId> targets_of(const git::Refs& refs);

}  // namespace gitkv::move
