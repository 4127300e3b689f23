#include "tests/model/snapshot.h"

#include <sys/xattr.h>

#include <array>
#include <set>
#include <sstream>

namespace model {
namespace {

void add_tree(Snapshot& snapshot, const Path& root, const Path& directory) {
  for (const DirectoryEntry& entry : list_directory(root / directory)) {
    const Path key = directory / entry.name;
    const Path path = root / key;
    std::string& description = snapshot[key];
    try {
      struct stat status {};
      checked(lstat(path.c_str(), &status), "lstat");
      description += describe_status(status) + describe_xattrs(path);
      if (S_ISREG(status.st_mode)) description += ", " + describe_bytes(read_file(path));
      if (S_ISLNK(status.st_mode)) description += " -> " + read_symlink(path).string();
      if (S_ISDIR(status.st_mode)) add_tree(snapshot, root, key);
    } catch (const std::system_error& error) {
      throw std::runtime_error(path.string() + " is listed, but: " + error.what());
    }
  }
}

}  // namespace

std::string describe_bytes(std::string_view bytes) {
  std::ostringstream text;
  text << bytes.size() << " bytes #" << std::hex << std::hash<std::string_view>()(bytes);
  return text.str();
}

std::string describe_status(const struct stat& status) {
  std::ostringstream text;
  text << "mode " << std::oct << status.st_mode << std::dec;
  if (S_ISDIR(status.st_mode)) return text.str();
  text << ", size " << status.st_size << ", links " << status.st_nlink << ", mtime ";
  if (status.st_mtim.tv_sec >= kChosenTimesEnd) return text.str() + "recent";
  text << status.st_mtim.tv_sec << "s+" << status.st_mtim.tv_nsec << "ns";
  return text.str();
}

std::string describe_xattrs(const Path& path) {
  std::array<char, 4096> buffer{};
  const ssize_t size = checked(llistxattr(path.c_str(), buffer.data(), buffer.size()), "listxattr");
  std::istringstream listed(std::string(buffer.data(), size));
  std::multiset<std::string> names;
  for (std::string name; std::getline(listed, name, '\0');) {
    if (name.starts_with("user.") && name != "user.gitkv.encrypt") names.insert(name);
  }
  std::string text;
  for (const std::string& name : names) {
    const size_t length = checked(lgetxattr(path.c_str(), name.c_str(), buffer.data(), buffer.size()), "getxattr");
    const std::string value(buffer.data(), length);
    text += ", " + name + " of " + (name.starts_with("user.gitkv.") ? value : describe_bytes(value));
  }
  return text;
}

Snapshot take_snapshot(const Path& root) {
  Snapshot snapshot;
  add_tree(snapshot, root, "");
  return snapshot;
}

std::string differences(const Snapshot& expected, const Snapshot& actual) {
  std::map<std::string, std::pair<std::string, std::string>> both;
  for (const auto& [path, description] : expected) both[path] = {description, "absent"};
  for (const auto& [path, description] : actual)
    both.try_emplace(path, "absent", "").first->second.second = description;
  std::string lines;
  for (const auto& [path, sides] : both) {
    if (sides.first != sides.second)
      lines += "\n" + path + "\n  expected: " + sides.first + "\n    actual: " + sides.second;
  }
  return lines;
}

void require_tree(const Snapshot& expected, const Path& root) {
  const std::string lines = differences(expected, take_snapshot(root));
  if (!lines.empty()) throw std::runtime_error(root.string() + " differs:" + lines);
}

}  // namespace model
