#include "tests/faults/disk/fuse_operations.h"

#include <cerrno>
#include <utility>

#include "tests/faults/disk/disk.h"

namespace test_disk {
namespace {

/// Nothing changes except through the kernel, so it may cache all that it likes.
constexpr double kForever = 1e6;

using Listing = std::vector<std::pair<std::string, Node*>>;

Disk& disk_of(fuse_req_t request) { return *static_cast<Disk*>(fuse_req_userdata(request)); }
Node& node_of(fuse_req_t request, fuse_ino_t id) { return disk_of(request).node(id); }
std::string path_in(const Node& parent, const char* name) { return Path(parent.path) / name; }

/// Makes `change` and returns true; or answers with an error, if the disk is to fail it.
template <typename Change>
bool perform(fuse_req_t request, const std::string& kind, const std::string& path, bool needs_space, Change change) {
  Disk& disk = disk_of(request);
  if (const int error = disk.admit(kind, path, needs_space)) {
    fuse_reply_err(request, error);
    return false;
  }
  change();
  disk.note_images();
  return true;
}

fuse_entry_param entry_of(const Node& node) {
  return {.ino = node.id, .attr = node.attributes(), .attr_timeout = kForever, .entry_timeout = kForever};
}

void lookup(fuse_req_t request, fuse_ino_t parent, const char* name) {
  const auto& children = node_of(request, parent).children;
  const auto found = children.find(name);
  const fuse_entry_param entry =
      found == children.end() ? fuse_entry_param{.entry_timeout = kForever} : entry_of(*found->second);
  fuse_reply_entry(request, &entry);
}

void getattr(fuse_req_t request, fuse_ino_t id, fuse_file_info* /*info*/) {
  const struct stat attributes = node_of(request, id).attributes();
  fuse_reply_attr(request, &attributes, kForever);
}

void setattr(fuse_req_t request, fuse_ino_t id, struct stat* wanted, int fields, fuse_file_info* info) {
  Node& node = node_of(request, id);
  const auto resize = [&] { node.resize(wanted->st_size); };
  if ((fields & FUSE_SET_ATTR_SIZE) != 0 && !perform(request, "truncate", node.path, false, resize)) return;
  if ((fields & FUSE_SET_ATTR_MODE) != 0) node.mode = wanted->st_mode;
  getattr(request, id, info);
}

void mkdir(fuse_req_t request, fuse_ino_t parent_id, const char* name, mode_t mode) {
  Node& parent = node_of(request, parent_id);
  const auto add = [&] { disk_of(request).add(parent, name, S_IFDIR | mode); };
  if (perform(request, "mkdir", path_in(parent, name), true, add)) lookup(request, parent_id, name);
}

void create(fuse_req_t request, fuse_ino_t parent_id, const char* name, mode_t mode, fuse_file_info* info) {
  Node& parent = node_of(request, parent_id);
  const auto add = [&] { disk_of(request).add(parent, name, mode); };
  if (!perform(request, "create", path_in(parent, name), false, add)) return;
  const fuse_entry_param entry = entry_of(*parent.children.at(name));
  info->keep_cache = 1;
  fuse_reply_create(request, &entry, info);
}

void link(fuse_req_t request, fuse_ino_t id, fuse_ino_t parent_id, const char* name) {
  Node& parent = node_of(request, parent_id);
  Node& node = node_of(request, id);
  const auto add = [&] {
    parent.children[name] = &node;
    node.path = path_in(parent, name);
    ++node.links;
  };
  if (perform(request, "link", path_in(parent, name), false, add)) lookup(request, parent_id, name);
}

/// Answers with ENOTEMPTY if it must.
bool is_removable(fuse_req_t request, const Node& parent, const char* name) {
  if (!parent.children.contains(name) || parent.children.at(name)->children.empty()) return true;
  fuse_reply_err(request, ENOTEMPTY);
  return false;
}

void remove(fuse_req_t request, fuse_ino_t parent_id, const char* name) {
  Node& parent = node_of(request, parent_id);
  const auto erase = [&] { --parent.children.extract(name).mapped()->links; };
  if (is_removable(request, parent, name) && perform(request, "remove", path_in(parent, name), false, erase)) {
    fuse_reply_err(request, 0);
  }
}

void rename(fuse_req_t request, fuse_ino_t from_id, const char* from, fuse_ino_t to_id, const char* to,
            unsigned flags) {
  if (flags != 0) return void(fuse_reply_err(request, EINVAL));
  Node& parent = node_of(request, to_id);
  const auto move = [&] {
    Node* moved = node_of(request, from_id).children.extract(from).mapped();
    moved->path = path_in(parent, to);
    if (Node* replaced = std::exchange(parent.children[to], moved)) --replaced->links;
  };
  if (is_removable(request, parent, to) && perform(request, "rename", path_in(parent, to), false, move)) {
    fuse_reply_err(request, 0);
  }
}

void open(fuse_req_t request, fuse_ino_t /*id*/, fuse_file_info* info) {
  info->keep_cache = 1;
  fuse_reply_open(request, info);
}

void read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, fuse_file_info* /*info*/) {
  const std::string_view bytes = node_of(request, id).bytes;
  const std::string_view part = bytes.substr(std::min<size_t>(offset, bytes.size()), size);
  fuse_reply_buf(request, part.data(), part.size());
}

void write(fuse_req_t request, fuse_ino_t id, const char* bytes, size_t size, off_t offset, fuse_file_info* info) {
  Node& node = node_of(request, id);
  const auto change = [&] { node.write(offset, {bytes, size}); };
  if (info->writepage != 0) {
    change();  // The kernel writes a mapped page back when it likes, and no caller would hear of a failure.
  } else if (!perform(request, "write", node.path, offset + size > node.bytes.size(), change)) {
    return;
  }
  fuse_reply_write(request, size);
}

void fsync(fuse_req_t request, fuse_ino_t id, int /*data_only*/, fuse_file_info* /*info*/) {
  Node& node = node_of(request, id);
  if (!perform(request, "fsync", node.path, false, [&] { disk_of(request).flush(node); })) {
    return node.dirty_pages.clear();
  }
  fuse_reply_err(request, 0);
}

void opendir(fuse_req_t request, fuse_ino_t id, fuse_file_info* info) {
  // A copy, so that removing names while listing them skips none.
  const auto& children = node_of(request, id).children;
  info->fh = reinterpret_cast<uint64_t>(new Listing(children.begin(), children.end()));
  fuse_reply_open(request, info);
}

void readdir(fuse_req_t request, fuse_ino_t /*id*/, size_t size, off_t offset, fuse_file_info* info) {
  const Listing& listing = *reinterpret_cast<Listing*>(info->fh);
  std::string buffer(size, '\0');
  size_t used = 0;
  for (; offset < std::ssize(listing); ++offset) {
    const auto& [name, node] = listing[offset];
    const struct stat attributes = node->attributes();
    const size_t needed = fuse_add_direntry(request, &buffer[used], size - used, name.c_str(), &attributes, offset + 1);
    if (used + needed > size) break;
    used += needed;
  }
  fuse_reply_buf(request, buffer.data(), used);
}

void releasedir(fuse_req_t request, fuse_ino_t /*id*/, fuse_file_info* info) {
  delete reinterpret_cast<Listing*>(info->fh);
  fuse_reply_err(request, 0);
}

void init(void* /*disk*/, fuse_conn_info* connection) {
  connection->want &= ~FUSE_CAP_ATOMIC_O_TRUNC;  // So that every truncation comes to setattr.
}

}  // namespace

const fuse_lowlevel_ops& fuse_operations() {
  static const fuse_lowlevel_ops operations{.init = init,
                                            .lookup = lookup,
                                            .getattr = getattr,
                                            .setattr = setattr,
                                            .mkdir = mkdir,
                                            .unlink = remove,
                                            .rmdir = remove,
                                            .rename = rename,
                                            .link = link,
                                            .open = open,
                                            .read = read,
                                            .write = write,
                                            .fsync = fsync,
                                            .opendir = opendir,
                                            .readdir = readdir,
                                            .releasedir = releasedir,
                                            .fsyncdir = fsync,
                                            .create = create};
  return operations;
}

}  // namespace test_disk
