#include "engine/base/file.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include <algorithm>
#include "engine/base/buffer.h"
#include "engine/base/error.h"
#include "engine/base/random.h"
#include "engine/base/text.h"

namespace gitkv {

File::File(const Path& path, int flags, unsigned mode) : descriptor_(open(path.c_str(), flags | O_CLOEXEC, mode)) {
  if (descriptor_ < 0) throw_system_error("cannot open " + printable(path.native()));
}

File& File::operator=(File&& other) noexcept {
  const File previous(std::exchange(descriptor_, std::exchange(other.descriptor_, -1)));
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::in_memory(std::string_view content) {
  File file(memfd_create("gitkv", MFD_CLOEXEC));
  if (file.descriptor_ < 0) throw_system_error("cannot make a file in memory");
  file.write(content);
  file.rewind();
  return file;
}

std::string File::read_rest(size_t size_max) const {
  std::string content = with_room(size_max > 0 ? std::min<uint64_t>(size(), size_max) : 0);
  std::array<char, 1 << 16> buffer;
  while (content.size() <= size_max) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_, buffer.data(), buffer.size()));
    if (count < 0) throw_system_error("cannot read");
    if (count == 0) break;
    make_room(content, count);
    content.append(buffer.data(), count);
  }
  return content;
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) throw_system_error("cannot write");
    bytes.remove_prefix(count);
  }
}

std::string File::read_at(uint64_t offset, size_t size) const {
  std::string content = zeroed(size);
  for (size_t filled = 0; filled < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(pread(descriptor_, &content[filled], size - filled, offset + filled));
    if (count <= 0) throw_system_error("cannot read", count == 0 ? ENODATA : errno);
    filled += count;
  }
  return content;
}

void File::write_at(uint64_t offset, std::string_view bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = TEMP_FAILURE_RETRY(pwrite(descriptor_, &bytes[done], bytes.size() - done, offset + done));
    if (count < 0) throw_system_error("cannot write");
    done += count;
  }
}

uint64_t File::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) throw_system_error("cannot read");
  return status.st_size;
}

void File::truncate(uint64_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) throw_system_error("cannot write");
}

void File::rewind() const { lseek(descriptor_, 0, SEEK_SET); }

void File::sync() const {
  if (fdatasync(descriptor_) != 0) throw_system_error("cannot flush to disk");
}

FileLock::FileLock(const Path& path, const Patience& patience) : file_(path, O_RDWR | O_CREAT) {
  // Polled, because a blocking flock can't be given a deadline.
  const auto taken = [&] {
    if (flock(file_.descriptor(), LOCK_EX | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) throw_system_error("cannot lock " + printable(path.native()));
    return false;
  };
  while (!patience.await(taken)) patience.check();
}

std::optional<FileLock> FileLock::try_take(const Path& path) {
  FileLock lock;
  lock.file_ = File(path, O_RDWR | O_CREAT);
  if (flock(lock.file_.descriptor(), LOCK_EX | LOCK_NB) != 0) return std::nullopt;
  return lock;
}

FileLock take_fair_lock(const Path& path, const Patience& patience) {
  // Whoever waits holds the gate, which the present holder would have to pass to come back.
  const FileLock gate(Path(path) += "-gate", patience);
  return {path, patience};
}

TemporaryDirectory::TemporaryDirectory(const Path& parent) : path_(parent / ("tmp-" + random_id())) {
  if (mkdir(path_.c_str(), 0777) != 0) throw_system_error("cannot make a directory in " + printable(parent.native()));
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void make_directories(const Path& path, unsigned mode) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return;
  const Path parent = std::filesystem::absolute(path).parent_path();
  make_directories(parent, mode);
  if (mkdir(path.c_str(), mode) != 0) {
    const int code = errno;
    if (std::filesystem::is_directory(path, ignored)) return;
    throw_system_error("cannot make the directory " + printable(path.native()), code);
  }
  sync_path(parent);
}

void sync_path(const Path& path) { File(path, O_RDONLY).sync(); }

Path xdg_directory(const char* variable, const char* under_home) {
  if (const auto named = environment(variable); named && named->starts_with('/')) return *named;
  if (const auto home = environment("HOME")) return Path(*home) / under_home;
  if (const passwd* user = getpwuid(getuid())) return Path(user->pw_dir) / under_home;
  throw Error(Fault::invalid, std::string("this user has no home directory; set HOME or ") + variable);
}

}  // namespace gitkv
