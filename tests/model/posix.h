#pragma once

#include <sys/types.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

// System calls that throw std::system_error when they fail.

namespace model {

using Path = std::filesystem::path;

/// Passes on the result of a call that has just been made, unless it is negative.
template <typename Result>
Result checked(Result result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

/// An open file. A symlink is never followed, since where it leads depends on the name it was reached by.
class File {
 public:
  File(const Path& path, int flags, mode_t mode = 0644);
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~File();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::string read_at(off_t offset, size_t size) const;
  [[nodiscard]] std::string read_all() const;
  void write(std::string_view bytes) const;
  void write_at(off_t offset, std::string_view bytes) const;
  /// Unlike the destructor, reports a failure.
  void close();

 private:
  int descriptor_;
};

std::string read_file(const Path& path);
/// Creates the file if need be; `flags` is O_TRUNC, O_APPEND or O_EXCL.
void write_file(const Path& path, int flags, std::string_view bytes, mode_t mode = 0644);

struct DirectoryEntry {
  std::string name;
  /// As in `dirent`.
  unsigned char type;
};
/// Sorted, without `.` and `..`.
std::vector<DirectoryEntry> list_directory(const Path& path);

}  // namespace model
