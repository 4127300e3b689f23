#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/process.h"
#include "engine/git/remote.h"

namespace gitkv::git {

/// In the git directory. It names the refs of the push that is under way.
constexpr const char* kPushJournal = "gitkv-push";

/// Makes the file anew, with `mode` less the umask, and flushes its bytes.
void write_durably(const Path& path, std::string_view content, unsigned mode);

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

  /// Waits for any push under way, clears the locks of one that died, and journals the refs as about to change.
  /// The process that changes them should inherit the returned lock.
  [[nodiscard]] FileLock begin_push(std::span<const RefUpdate> updates, const Patience& patience) const;
  /// Whether git would do nothing with a push but store it: no hook is to run, and no setting asks for more.
  [[nodiscard]] bool is_plain(const Patience& patience) const;
  /// Within a push, adds a pack that isn't thin. Returns the file that keeps a repack from dropping it, which is to be
  /// removed once refs reach its objects.
  [[nodiscard]] Path install(const Pack& pack) const;
  /// Makes durable the refs that have moved, and the packs that have come.
  void flush_refs() const;
  /// Says that it was the repository's disk, not the local state's, and that trying again may work.
  [[noreturn]] void throw_disk_failure(const Error& cause) const;
  /// Makes the push durable, and packs objects and refs when enough have gathered.
  void end_push(const FileLock& journal, size_t ref_count) const;
  /// Makes durable what has been read so far, if a push that is under way, or whose writer died, may not have.
  void flush_unfinished_push() const;

  /// Deletes the objects that no ref reaches. Unless `thoroughly`, it spares what a git command may be about to use,
  /// and leaves a repository with a work tree to git's own gc.
  void prune(bool thoroughly, const Patience& patience) const;

 private:
  /// Puts a file among the packs, whole or not at all.
  void install_file(const Path& path, std::string_view content) const;
  /// Runs git to its end, whatever becomes of us, holding the journal's lock.
  Exit maintain(std::vector<std::string> arguments, const FileLock& journal) const;
  void clear_ref_locks(std::string_view refs) const;
  void clear_locks_of_dead_push(std::string_view refs) const;
  void tidy(const FileLock& journal, size_t ref_count) const;

  Path git_directory_;
};

}  // namespace gitkv::git
