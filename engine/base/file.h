#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "engine/base/patience.h"

namespace gitkv {

using Path = std::filesystem::path;

/// Owns a file descriptor.
class File {
 public:
  File() = default;
  explicit File(int descriptor) : descriptor_(descriptor) {}
  /// Opens with O_CLOEXEC; a file that O_CREAT makes gets `mode`, less the umask.
  File(const Path& path, int flags, unsigned mode = 0666);
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&& other) noexcept;
  ~File();

  /// A nameless file in memory, positioned at the start of `content`.
  static File in_memory(std::string_view content = {});

  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// Reads to the end, but stops soon after `size_max` bytes: a longer result means that there was more.
  [[nodiscard]] std::string read_rest(size_t size_max = std::string::npos) const;

  void write(std::string_view bytes) const;
  /// These two leave the position alone.
  [[nodiscard]] std::string read_at(uint64_t offset, size_t size) const;
  void write_at(uint64_t offset, std::string_view bytes) const;
  [[nodiscard]] uint64_t size() const;
  void truncate(uint64_t size) const;
  void rewind() const;
  void sync() const;

 private:
  int descriptor_ = -1;
};

/// An exclusive flock on a file that is made if missing. It excludes other threads as well as other processes, and
/// ends with its holder.
class FileLock {
 public:
  FileLock() = default;
  FileLock(const Path& path, const Patience& patience);
  static std::optional<FileLock> try_take(const Path& path);

  [[nodiscard]] const File& file() const { return file_; }

 private:
  File file_;
};

/// A lock that a holder can't take twice in a row while another waits.
FileLock take_fair_lock(const Path& path, const Patience& patience);

/// A new directory in `parent`, removed with all that it holds on destruction.
class TemporaryDirectory {
 public:
  explicit TemporaryDirectory(const Path& parent);
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

/// Like `mkdir -p`, and durable. Those that it makes get `mode`, less the umask.
void make_directories(const Path& path, unsigned mode = 0777);
/// Makes a file's bytes, or a directory's names, survive a power cut.
void sync_path(const Path& path);

/// The XDG base directory that `variable` names, or else `under_home` in the home directory.
Path xdg_directory(const char* variable, const char* under_home);

}  // namespace gitkv
