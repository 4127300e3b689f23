#pragma once

#include <string>
#include <vector>

#include "engine/base/file.h"

namespace gitkv::git {

/// A repository on this machine's disk, and the care that a host would otherwise take of it: git by itself neither
/// makes a push durable nor cleans up after one that was killed.
class LocalRepository {
 public:
  /// Throws Fault::no_store unless `path` is a bare repository or the top of a work tree.
  explicit LocalRepository(const Path& path);

  /// Whether `create` would make a repository: `path` is missing, or an empty directory.
  static bool is_vacant(const Path& path);
  /// Makes a bare repository, whole or not at all. It is no error if another process gets there first.
  static void create(const Path& path);

  [[nodiscard]] const Path& git_directory() const { return git_directory_; }

  /// Waits for any push under way, clears the locks of one that died, and journals `refs` as about to change.
  /// The process that changes them should inherit the returned lock.
  [[nodiscard]] FileLock begin_push(const std::vector<std::string>& refs, const Patience& patience) const;
  /// Makes the push durable, and packs objects and refs when enough have gathered.
  void end_push(const FileLock& journal, size_t ref_count) const;

 private:
  void clear_locks_of_dead_push(std::string_view refs) const;
  void tidy(const FileLock& journal, size_t ref_count) const;

  Path git_directory_;
};

}  // namespace gitkv::git
