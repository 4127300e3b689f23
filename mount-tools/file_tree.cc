#include "mount-tools/file_tree.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <limits>

#include <climits>
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/record/expiry.h"
#include "engine/record/properties.h"

namespace gitkv::tools {
namespace {

namespace files = std::filesystem;

std::optional<std::string> read_xattr(const Path& path, const std::string& name) {
  static std::array<char, 1 << 16> value;
  const ssize_t length = lgetxattr(path.c_str(), name.c_str(), value.data(), value.size());
  if (length >= 0) return std::string(value.data(), length);
  if (errno != ENODATA) throw_system_error("cannot read the xattr " + printable(name));
  return std::nullopt;
}

void read_xattrs(const Path& path, Change& change) {
  static std::array<char, 1 << 16> names;
  const ssize_t size = llistxattr(path.c_str(), names.data(), names.size());
  if (size <= 0) return;
  for (std::string_view rest(names.data(), size); !rest.empty();) {
    const std::string name(take_until(rest, '\0'));
    if (is_storable_xattr(name)) change.xattrs[name] = read_xattr(path, name);
  }
  const std::string ours(kOurXattrPrefix);
  restore_expiry(change, read_xattr(path, ours + "ttl"), read_xattr(path, ours + "expires"), wall_time());
  set_property(change, "encrypt", read_xattr(path, ours + "encrypt"), wall_time());
}

Incoming read_item(const Path& path, const std::string& relative) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) throw_system_error("cannot read it");
  const bool is_directory = S_ISDIR(status.st_mode);
  Incoming incoming{
      Change(is_directory ? Key::directory(relative) : Key::from_string(relative), Change::Action::replace), {}};
  Change& change = incoming.change;
  if (S_ISREG(status.st_mode)) {
    check_value_size(status.st_size);
    incoming.value = File(path, O_RDONLY | O_NOFOLLOW).read_rest(kValueBytesMax);
  } else if (S_ISLNK(status.st_mode)) {
    change.kind = Kind::symlink;
    incoming.value = files::read_symlink(path).native();
  } else if (!is_directory) {
    throw Error(Fault::invalid, "only files, links and directories can be stored");
  }
  if (incoming.value) change.value = Value::of(*incoming.value);
  change.mode = status.st_mode & ALLPERMS;
  change.mtime = to_time(status.st_mtim);
  read_xattrs(path, change);
  return incoming;
}

}  // namespace

void read_tree(const Path& root, const std::function<void(Incoming)>& take) {
  const size_t prefix_size = (root / "").native().size();
  // An export writes out each file's expiry. One without, beneath a directory with a ttl, is meant to persist.
  constexpr int kNone = std::numeric_limits<int>::max();
  int ttl_depth = kNone;
  for (files::recursive_directory_iterator item(root), end; item != end; ++item) {
    try {
      Incoming incoming = read_item(item->path(), item->path().native().substr(prefix_size));
      Change& change = incoming.change;
      if (ttl_depth >= item.depth()) ttl_depth = !change.value && change.ttl ? item.depth() : kNone;
      if (change.value && !change.expires && ttl_depth != kNone) set_last_day(change, std::nullopt, wall_time());
      take(std::move(incoming));
    } catch (const Error& error) {
      throw Error(error.fault(), printable(item->path().native()) + ": " + error.what());
    }
  }
}

TreeWriter::TreeWriter(Path root) : root_(std::move(root)) {
  make_directories(root_);
  if (!files::is_empty(root_))
    throw Error(Fault::not_empty, printable(root_.native()) + " is not empty; export to a new directory");
}

void TreeWriter::add(const Entry& entry, std::string_view value) {
  const Path path = root_ / entry.key.string().value();
  files::create_directories(entry.kind == Kind::directory ? path : path.parent_path());
  if (entry.kind == Kind::directory) return directories_.push_back(entry);
  if (entry.kind == Kind::symlink) {
    if (value.empty() || value.size() >= PATH_MAX || contains(value, {"\0", 1})) {
      throw Error(Fault::invalid,
                  "the link " + entry.key.display() + " holds no path; remove it, or export to a .jsonl file instead");
    }
    return void(links_.emplace_back(entry, value));
  }
  File(path, O_WRONLY | O_CREAT | O_EXCL, 0600).write(value);
  set_attributes(entry);
}

void TreeWriter::finish() {
  for (const auto& [entry, destination] : links_) {
    files::create_symlink(destination, root_ / entry.key.string().value());
    set_attributes(entry);
  }
  for (; !directories_.empty(); directories_.pop_back()) set_attributes(directories_.back());
}

void TreeWriter::set_attributes(const Entry& entry) const {
  const Path path = root_ / entry.key.string().value();
  const auto check = [&](int result) {
    if (result != 0) throw_system_error("cannot set the attributes of " + printable(path.native()));
  };
  if (entry.kind != Kind::symlink) {
    Xattrs xattrs = entry.xattrs;
    for (const char* name : kProperties) {
      if (const std::optional<std::string> setting = property_of(entry, name))
        xattrs[std::string(kOurXattrPrefix) + name] = *setting;
    }
    for (const auto& [name, value] : xattrs)
      check(lsetxattr(path.c_str(), name.c_str(), value.data(), value.size(), 0));
    // Whoever can push must not be able to plant a program that runs as the one who exports.
    check(chmod(path.c_str(), entry.kind == Kind::file ? entry.mode & ~(S_ISUID | S_ISGID) : entry.mode));
  }
  const std::array<timespec, 2> times{to_timespec(entry.mtime), to_timespec(entry.mtime)};
  check(utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW));
}

}  // namespace gitkv::tools
