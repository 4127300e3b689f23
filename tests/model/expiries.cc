#include "tests/model/expiries.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>

#include "tests/model/names.h"

namespace model {
namespace {

using namespace std::chrono_literals;
using std::chrono::hours;
using std::filesystem::file_type;

ino_t inode_of(const File& file) {
  struct stat status {};
  checked(fstat(file.descriptor(), &status), "fstat");
  return status.st_ino;
}

}  // namespace

std::map<Path, Day> Expiries::last_days() const {
  std::map<Path, Day> days;
  for (const auto& [inode, node] : nodes_) {
    if (node.expiry.last_day) days[node.key] = *node.expiry.last_day;
  }
  return days;
}

std::map<Path, uint64_t> Expiries::identities() const {
  std::map<Path, uint64_t> identities;
  for (const auto& [inode, node] : nodes_) {
    if (node.type != file_type::directory) identities[node.key] = node.identity;
  }
  return identities;
}

bool Expiries::is_unclear(const Path& from, const Path& to) const {
  int found = 0;
  bool is_unsaved = false;
  bool matters = false;
  for (const auto& [inode, node] : nodes_) {
    if (node.type == file_type::directory || (node.key != from && node.key != to)) continue;
    ++found;
    is_unsaved |= node.is_written;
    matters |= node.expiry.last_day || node.has_own_expiry;
  }
  return found == 2 && is_unsaved && matters;
}

void Expiries::note_write(const File& file) { note_write(inode_of(file)); }

void Expiries::note_fsync(const File& file) {
  if (const auto found = nodes_.find(inode_of(file)); found != nodes_.end()) save(found->second);
}

void Expiries::set_ttl(const Path& key, hours ttl) {
  Node& node = nodes_.at(inode_at(key));
  if (node.type == file_type::directory) return assign(node, {ttl, std::nullopt});
  assign(node, ttl == 0h ? Expiry() : restarted({ttl, std::nullopt}));
}

void Expiries::set_last_day(const Path& key, std::optional<Day> day) {
  assign(nodes_.at(inode_at(key)), {std::nullopt, day});
}

Expiries::Changes Expiries::catch_up() {
  Changes changes;
  const std::map<ino_t, Node> before = std::exchange(nodes_, {});
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kModelRoot)) {
    const Path key = entry.path().lexically_relative(kModelRoot);
    const ino_t inode = inode_at(key);
    const auto known = before.find(inode);
    if (known == before.end()) {
      nodes_[inode] = {++last_identity_, key, entry.symlink_status().type(), {}};
      if (nodes_[inode].type == file_type::regular) changes.created_files.push_back(key);
      continue;
    }
    Node& node = nodes_[inode] = known->second;
    if (node.key == key) continue;
    changes.renamed_away.push_back(std::exchange(node.key, key));
    if (node.type == file_type::directory) continue;
    renames_.emplace_back(known->second.key, key);
    for (const auto& [other, replaced] : before) {
      if (replaced.key == key && !replaced.is_new) assign(node, restarted(replaced.expiry));
    }
  }
  for (auto& [inode, node] : nodes_) {
    if (node.is_written && !has_writer(inode)) save(node);
  }
  std::ranges::sort(changes.created_files);
  return changes;
}

std::vector<Path> Expiries::remove_expired(Day day) {
  std::vector<Path> keys;
  for (const auto& [key, last_day] : last_days()) {
    if (last_day >= day) continue;
    remove(kModelRoot / key);
    keys.push_back(key);
  }
  catch_up();
  return keys;
}

ino_t Expiries::inode_at(const Path& key) {
  struct stat status {};
  checked(lstat((kModelRoot / key).c_str(), &status), "lstat");
  return status.st_ino;
}

bool Expiries::has_writer(ino_t inode) const {
  const auto writes = [&](const std::optional<File>& file) {
    return file && inode_of(*file) == inode && (fcntl(file->descriptor(), F_GETFL) & O_ACCMODE) != O_RDONLY;
  };
  return std::ranges::any_of(held_, [&](const HeldFiles* held) { return std::ranges::any_of(*held, writes); });
}

hours Expiries::default_ttl(const Path& key) const {
  for (Path directory = key.parent_path(); !directory.empty(); directory = directory.parent_path()) {
    if (const std::optional<hours> ttl = of(directory).ttl) return *ttl;
  }
  return 0h;
}

Expiry Expiries::restarted(const Expiry& expiry) const {
  return expiry.ttl ? Expiry{expiry.ttl, calendar_.day_after(*expiry.ttl)} : expiry;
}

void Expiries::note_write(ino_t inode) {
  if (const auto found = nodes_.find(inode); found != nodes_.end()) found->second.is_written = true;
}

void Expiries::save(Node& node) {
  if (node.is_written && node.type != file_type::directory) {
    const hours inherited = node.is_new && !node.has_own_expiry ? default_ttl(node.key) : 0h;
    assign(node, restarted(inherited != 0h ? Expiry{inherited, std::nullopt} : node.expiry));
  }
  node.is_new = node.is_written = node.has_own_expiry = false;
}

void Expiries::assign(Node& node, const Expiry& expiry) {
  const bool had_day = std::exchange(node.expiry, expiry).last_day.has_value();
  node.has_own_expiry = node.is_written;
  // Linux lets no symlink have a `user.*` xattr. Its expiry shows in its tag, and when it goes.
  if (node.type != file_type::regular) return;
  const Path path = kModelRoot / node.key;
  if (expiry.last_day) {
    const std::string date = date_of(*expiry.last_day);
    checked(lsetxattr(path.c_str(), kExpiresXattr, date.data(), date.size(), 0), "setxattr");
  } else if (had_day) {
    checked(lremovexattr(path.c_str(), kExpiresXattr), "removexattr");
  }
}

}  // namespace model
