#include "tests/model/posix.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

namespace model {

File::File(const Path& path, int flags, mode_t mode)
    : descriptor_(checked(open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW, mode), "open")) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::string File::read_at(off_t offset, size_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(checked(pread(descriptor_, bytes.data(), size, offset), "read"));
  return bytes;
}

std::string File::read_all() const {
  constexpr size_t kChunkBytes = 64 << 10;
  for (std::string bytes;;) {
    const std::string chunk = read_at(static_cast<off_t>(bytes.size()), kChunkBytes);
    if (chunk.empty()) return bytes;
    bytes += chunk;
  }
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) bytes.remove_prefix(checked(::write(descriptor_, bytes.data(), bytes.size()), "write"));
}

void File::write_at(off_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = checked(pwrite(descriptor_, bytes.data(), bytes.size(), offset), "pwrite");
    bytes.remove_prefix(written);
    offset += written;
  }
}

void File::close() { checked(::close(std::exchange(descriptor_, -1)), "close"); }

std::string read_file(const Path& path) { return File(path, O_RDONLY).read_all(); }

void write_file(const Path& path, int flags, std::string_view bytes, mode_t mode) {
  File file(path, O_WRONLY | O_CREAT | flags, mode);
  file.write(bytes);
  file.close();
}

std::vector<DirectoryEntry> list_directory(const Path& path) {
  const auto close_directory = [](DIR* directory) { closedir(directory); };
  const std::unique_ptr<DIR, decltype(close_directory)> directory(opendir(path.c_str()));
  checked(directory ? 0 : -1, "opendir");
  std::vector<DirectoryEntry> entries;
  for (errno = 0; const dirent* entry = readdir(directory.get()); errno = 0) {
    const std::string name = entry->d_name;
    if (name != "." && name != "..") entries.push_back({name, entry->d_type});
  }
  checked(-errno, "readdir");
  std::ranges::sort(entries, {}, &DirectoryEntry::name);
  return entries;
}

}  // namespace model
