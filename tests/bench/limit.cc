// The limit of what FUSE allows: one directory of files in memory, of which the kernel may cache everything.
//
// usage: bench-limit MOUNTPOINT

#include <fuse_lowlevel.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace {

constexpr double kCacheSeconds = 24 * 60 * 60;
constexpr fuse_ino_t kFirstFile = FUSE_ROOT_ID + 1;

struct Inode {
  std::string name;  ///< Empty once it is removed.
  std::string bytes;
};

struct Directory {
  static Directory& of(fuse_req_t request) { return *static_cast<Directory*>(fuse_req_userdata(request)); }

  [[nodiscard]] fuse_entry_param describe(fuse_ino_t number) const {
    fuse_entry_param entry{.ino = number, .attr_timeout = kCacheSeconds, .entry_timeout = kCacheSeconds};
    entry.attr.st_ino = number;
    entry.attr.st_mode = number == FUSE_ROOT_ID ? S_IFDIR | 0755 : S_IFREG | 0644;
    entry.attr.st_nlink = 1;
    entry.attr.st_size = static_cast<off_t>(inodes[number].bytes.size());
    return entry;
  }

  std::deque<Inode> inodes{kFirstFile};
  std::unordered_map<std::string, fuse_ino_t> numbers;
};

std::string& bytes_of(fuse_req_t request, fuse_ino_t number) { return Directory::of(request).inodes[number].bytes; }

void on_init(void* /*directory*/, fuse_conn_info* connection) {
  connection->want &= ~(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_READDIRPLUS_AUTO | FUSE_CAP_SPLICE_READ);
}

void on_lookup(fuse_req_t request, fuse_ino_t /*parent*/, const char* name) {
  const Directory& directory = Directory::of(request);
  const auto found = directory.numbers.find(name);
  if (found == directory.numbers.end()) {
    fuse_reply_err(request, ENOENT);
    return;
  }
  const fuse_entry_param entry = directory.describe(found->second);
  fuse_reply_entry(request, &entry);
}

void on_getattr(fuse_req_t request, fuse_ino_t number, fuse_file_info* /*file*/) {
  const fuse_entry_param entry = Directory::of(request).describe(number);
  fuse_reply_attr(request, &entry.attr, kCacheSeconds);
}

void on_unlink(fuse_req_t request, fuse_ino_t /*parent*/, const char* name) {
  Directory& directory = Directory::of(request);
  const auto removed = directory.numbers.extract(name);
  if (removed) directory.inodes[removed.mapped()] = {};
  fuse_reply_err(request, removed ? 0 : ENOENT);
}

void on_open(fuse_req_t request, fuse_ino_t number, fuse_file_info* file) {
  if ((file->flags & O_TRUNC) != 0) bytes_of(request, number).clear();
  file->keep_cache = 1;
  file->noflush = (file->flags & O_ACCMODE) == O_RDONLY;
  fuse_reply_open(request, file);
}

void on_read(fuse_req_t request, fuse_ino_t number, size_t size, off_t offset, fuse_file_info* /*file*/) {
  const std::string_view bytes = bytes_of(request, number);
  const std::string_view part = bytes.substr(std::min<size_t>(offset, bytes.size()), size);
  fuse_reply_buf(request, part.data(), part.size());
}

void on_write(fuse_req_t request, fuse_ino_t number, const char* data, size_t size, off_t offset,
              fuse_file_info* /*file*/) {
  std::string& bytes = bytes_of(request, number);
  bytes.resize(std::max(bytes.size(), offset + size));
  bytes.replace(offset, size, data, size);
  fuse_reply_write(request, size);
}

/// A filesystem that keeps what is written must hear of each close, so this one does too.
void on_flush(fuse_req_t request, fuse_ino_t /*number*/, fuse_file_info* /*file*/) { fuse_reply_err(request, 0); }

void on_opendir(fuse_req_t request, fuse_ino_t /*number*/, fuse_file_info* file) {
  file->cache_readdir = file->keep_cache = 1;
  fuse_reply_open(request, file);
}

void on_create(fuse_req_t request, fuse_ino_t /*parent*/, const char* name, mode_t /*mode*/, fuse_file_info* file) {
  Directory& directory = Directory::of(request);
  const fuse_ino_t number = directory.numbers[name] = directory.inodes.size();
  directory.inodes.push_back({name});
  const fuse_entry_param entry = directory.describe(number);
  file->keep_cache = 1;
  fuse_reply_create(request, &entry, file);
}

void on_readdirplus(fuse_req_t request, fuse_ino_t /*number*/, size_t size, off_t offset, fuse_file_info* /*file*/) {
  const Directory& directory = Directory::of(request);
  std::vector<char> reply(size);
  size_t used = 0;
  for (fuse_ino_t number = std::max<fuse_ino_t>(offset, kFirstFile); number < directory.inodes.size(); ++number) {
    const std::string& name = directory.inodes[number].name;
    if (name.empty()) continue;
    const fuse_entry_param entry = directory.describe(number);
    const size_t needed = fuse_add_direntry_plus(request, reply.data() + used, size - used, name.c_str(), &entry,
                                                 static_cast<off_t>(number + 1));
    if (needed > size - used) break;
    used += needed;
  }
  fuse_reply_buf(request, reply.data(), used);
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const fuse_lowlevel_ops operations{.init = on_init,
                                     .lookup = on_lookup,
                                     .getattr = on_getattr,
                                     .unlink = on_unlink,
                                     .open = on_open,
                                     .read = on_read,
                                     .write = on_write,
                                     .flush = on_flush,
                                     .opendir = on_opendir,
                                     .create = on_create,
                                     .readdirplus = on_readdirplus};
  Directory directory;
  fuse_args options = FUSE_ARGS_INIT(1, arguments);
  fuse_session* session = fuse_session_new(&options, &operations, sizeof operations, &directory);
  if (session == nullptr || fuse_session_mount(session, arguments[1]) != 0) return 1;
  return fuse_session_loop(session);
}
