// Each operation unpacks its arguments, calls the filesystem, and replies.

#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include <cstdio>
#include <cstring>

#include "fs/control.h"
#include "fs/fuse_request.h"

namespace gitkv::fs {
namespace {

void init(void* /*context*/, fuse_conn_info* connection) {
  // Our listings have every size at hand, so the kernel need not guess whether they are wanted.
  connection->want &= ~FUSE_CAP_READDIRPLUS_AUTO;
  // Written bytes go to memory, where splicing saves no copy.
  connection->want &= ~FUSE_CAP_SPLICE_READ;
  // A link's node never changes its destination.
  connection->want |= connection->capable & FUSE_CAP_CACHE_SYMLINKS;
  // Reads that wait for the network count against this, and so do the RELEASEs that queue writes.
  connection->max_background = 1024;
  connection->congestion_threshold = 1024;
}

void lookup(fuse_req_t raw, fuse_ino_t parent, const char* name) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    // A miss is never cached: the key may come through another name.
    const std::optional<Found> found =
        fs.past.owns(parent) ? fs.past.lookup(parent, name, request.patience()) : fs.tree.lookup(parent, name);
    found ? request.reply_entry(*found) : request.reply_errno(ENOENT);
  });
}

void forget(fuse_req_t raw, fuse_ino_t id, uint64_t lookups) {
  Request::serve(raw, [&](Request& /*request*/, Filesystem& fs) {
    fs.tree.forget(id, lookups);
    fuse_reply_none(raw);
  });
}

void getattr(fuse_req_t raw, fuse_ino_t id, fuse_file_info* /*info*/) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) { request.reply_attributes(fs.attributes.get(id)); });
}

void setattr(fuse_req_t raw, fuse_ino_t id, struct stat* given, int fields, fuse_file_info* /*info*/) {
  const auto has = [&](int field) { return (fields & field) != 0; };
  NewAttributes wanted;
  if (has(FUSE_SET_ATTR_MODE)) wanted.mode = given->st_mode;
  if (has(FUSE_SET_ATTR_UID)) wanted.owner = given->st_uid;
  if (has(FUSE_SET_ATTR_GID)) wanted.group = given->st_gid;
  if (has(FUSE_SET_ATTR_SIZE)) wanted.size = given->st_size;
  if (has(FUSE_SET_ATTR_ATIME)) wanted.atime = has(FUSE_SET_ATTR_ATIME_NOW) ? wall_time() : to_time(given->st_atim);
  if (has(FUSE_SET_ATTR_MTIME)) wanted.mtime = has(FUSE_SET_ATTR_MTIME_NOW) ? wall_time() : to_time(given->st_mtim);
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    request.reply_attributes(fs.attributes.set(id, wanted, request.patience()));
  });
}

void readlink(fuse_req_t raw, fuse_ino_t id) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    fuse_reply_readlink(raw, fs.files.read_link(id, request.patience()).c_str());
  });
}

void mknod(fuse_req_t raw, fuse_ino_t parent, const char* name, mode_t mode, dev_t /*device*/) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    S_ISREG(mode) ? request.reply_entry(fs.tree.make_empty_file(parent, name, mode)) : request.reply_errno(EPERM);
  });
}

void mkdir(fuse_req_t raw, fuse_ino_t parent, const char* name, mode_t mode) {
  Request::serve(
      raw, [&](Request& request, Filesystem& fs) { request.reply_entry(fs.tree.make_directory(parent, name, mode)); });
}

void unlink(fuse_req_t raw, fuse_ino_t parent, const char* name) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    fs.tree.unlink(parent, name);
    request.reply_done();
  });
}

void rmdir(fuse_req_t raw, fuse_ino_t parent, const char* name) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    fs.tree.remove_directory(parent, name);
    request.reply_done();
  });
}

void symlink(fuse_req_t raw, const char* destination, fuse_ino_t parent, const char* name) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    request.reply_entry(fs.tree.make_symlink(parent, name, destination));
  });
}

void rename(fuse_req_t raw, fuse_ino_t parent, const char* name, fuse_ino_t new_parent, const char* new_name,
            unsigned flags) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    if ((flags & ~RENAME_NOREPLACE) != 0) return request.reply_errno(EINVAL);
    fs.tree.rename(parent, name, new_parent, new_name, flags == 0, request.patience());
    request.reply_done();
  });
}

void link(fuse_req_t raw, fuse_ino_t /*id*/, fuse_ino_t /*new_parent*/, const char* /*new_name*/) {
  fuse_reply_err(raw, EPERM);
}

void open(fuse_req_t raw, fuse_ino_t id, fuse_file_info* info) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    request.reply_opened(fs.files.open(id, info->flags, request.caller().pid), *info, std::nullopt);
  });
}

void create(fuse_req_t raw, fuse_ino_t parent, const char* name, mode_t mode, fuse_file_info* info) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    Found found = fs.tree.create(parent, name, mode, info->flags);
    const Opened opened = fs.files.open(found.attributes.st_ino, info->flags, request.caller().pid);
    if ((info->flags & O_TRUNC) != 0) found.attributes.st_size = 0;
    request.reply_opened(opened, *info, found);
  });
}

void read(fuse_req_t raw, fuse_ino_t /*id*/, size_t size, off_t offset, fuse_file_info* info) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    request.reply_bytes(fs.files.read(info->fh, offset, size, request.patience()));
  });
}

void write(fuse_req_t raw, fuse_ino_t /*id*/, const char* data, size_t size, off_t offset, fuse_file_info* info) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    const bool appending = (info->flags & O_APPEND) != 0 && info->writepage == 0;
    fs.files.write(info->fh, offset, {data, size}, appending, request.patience());
    fuse_reply_write(raw, size);
  });
}

void flush(fuse_req_t raw, fuse_ino_t /*id*/, fuse_file_info* info) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    fs.locks.release_owner(fs.files.lock_name(info->fh), info->lock_owner);
    fs.files.flush(info->fh, request.caller().pid);
    request.reply_done();
  });
}

void release(fuse_req_t raw, fuse_ino_t /*id*/, fuse_file_info* info) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    fs.locks.release_handle(info->fh);
    fs.files.release(info->fh);
    request.reply_done();
  });
}

void fsync(fuse_req_t raw, fuse_ino_t /*id*/, int /*data_only*/, fuse_file_info* info) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    fs.files.sync(info->fh);
    request.reply_done();
  });
}

void opendir(fuse_req_t raw, fuse_ino_t id, fuse_file_info* info) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    info->fh = fs.directories.open(id, request.patience());
    if (fuse_reply_open(raw, info) != 0) fs.directories.release(info->fh);
  });
}

void readdirplus(fuse_req_t raw, fuse_ino_t /*id*/, size_t room, off_t offset, fuse_file_info* info) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    DirectoryReply entries(raw, room);
    fs.directories.read(info->fh, offset, entries);
    request.reply_bytes(entries.bytes());
    fs.directories.read_ahead(info->fh);
  });
}

void releasedir(fuse_req_t raw, fuse_ino_t /*id*/, fuse_file_info* info) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    fs.directories.release(info->fh);
    request.reply_done();
  });
}

void fsyncdir(fuse_req_t raw, fuse_ino_t /*id*/, int /*data_only*/, fuse_file_info* /*info*/) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    fs.volume.store.flush();
    request.reply_done();
  });
}

void statfs(fuse_req_t raw, fuse_ino_t /*id*/) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    // What limits writing is the disk that holds the queue.
    struct statvfs space {};
    if (::statvfs(fs.volume.store.state_directory().c_str(), &space) != 0) return request.reply_errno(errno);
    space.f_namemax = kNameBytesMax;
    fuse_reply_statfs(raw, &space);
  });
}

/// Others are answered at once with EOPNOTSUPP, after which `ls -l` stops asking for ACLs and labels.
bool is_user_xattr(std::string_view name) { return name.starts_with("user."); }

void setxattr(fuse_req_t raw, fuse_ino_t id, const char* name, const char* value, size_t size, int flags) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    if (!is_user_xattr(name)) return request.reply_errno(EOPNOTSUPP);
    fs.attributes.set_xattr(id, name, std::string(value, size), flags, request.patience());
    request.reply_done();
  });
}

void getxattr(fuse_req_t raw, fuse_ino_t id, const char* name, size_t room) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    if (!is_user_xattr(name)) return request.reply_errno(EOPNOTSUPP);
    const std::optional<std::string> value = fs.attributes.get_xattr(id, name);
    value ? request.reply_xattr(*value, room) : request.reply_errno(ENODATA);
  });
}

void listxattr(fuse_req_t raw, fuse_ino_t id, size_t room) {
  Request::serve(raw,
                 [&](Request& request, Filesystem& fs) { request.reply_xattr(fs.attributes.list_xattrs(id), room); });
}

void removexattr(fuse_req_t raw, fuse_ino_t id, const char* name) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    if (!is_user_xattr(name)) return request.reply_errno(EOPNOTSUPP);
    fs.attributes.set_xattr(id, name, std::nullopt, 0, request.patience());
    request.reply_done();
  });
}

RangeLock to_range_lock(Filesystem& fs, const fuse_file_info& info, const struct flock& given) {
  using enum RangeLock::Type;
  RangeLock lock{
      .record = fs.files.lock_name(info.fh), .owner = info.lock_owner, .handle = info.fh, .process = given.l_pid};
  lock.type = given.l_type == F_UNLCK ? none : given.l_type == F_RDLCK ? shared : exclusive;
  lock.first = given.l_start;
  if (given.l_len != 0) lock.last = given.l_start + given.l_len - 1;
  return lock;
}

void getlk(fuse_req_t raw, fuse_ino_t /*id*/, fuse_file_info* info, struct flock* given) {
  Request::serve(raw, [&](Request& /*request*/, Filesystem& fs) {
    struct flock answer {
      .l_type = F_UNLCK
    };
    if (const std::optional<RangeLock> held = fs.locks.test(to_range_lock(fs, *info, *given))) {
      answer.l_type = held->type == RangeLock::Type::shared ? F_RDLCK : F_WRLCK;
      answer.l_start = static_cast<off_t>(held->first);
      answer.l_len = held->last == RangeLock().last ? 0 : static_cast<off_t>(held->last - held->first + 1);
      answer.l_pid = held->process;
    }
    fuse_reply_lock(raw, &answer);
  });
}

void setlk(fuse_req_t raw, fuse_ino_t /*id*/, fuse_file_info* info, struct flock* given, int may_wait) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    fs.locks.set(to_range_lock(fs, *info, *given), may_wait != 0, request.patience());
    request.reply_done();
  });
}

void flock(fuse_req_t raw, fuse_ino_t /*id*/, fuse_file_info* info, int operation) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    struct flock whole {};
    whole.l_type = static_cast<short>((operation & LOCK_UN) != 0   ? F_UNLCK
                                      : (operation & LOCK_SH) != 0 ? F_RDLCK
                                                                   : F_WRLCK);
    RangeLock lock = to_range_lock(fs, *info, whole);
    lock.by_flock = true;
    fs.locks.set(lock, (operation & LOCK_NB) == 0, request.patience());
    request.reply_done();
  });
}

void ioctl(fuse_req_t raw, fuse_ino_t id, unsigned command, void* /*address*/, fuse_file_info* /*info*/,
           unsigned /*flags*/, const void* input, size_t input_size, size_t /*output_size*/) {
  Request::serve(raw, [&](Request& request, Filesystem& fs) {
    if (id != kRootNode || command != kSyncIoctl || input_size != sizeof(SyncCall)) return request.reply_errno(ENOTTY);
    SyncCall call;
    std::memcpy(&call, input, sizeof call);
    answer_sync(fs, call, request.patience());
    fuse_reply_ioctl(raw, 0, &call, sizeof call);
  });
}

}  // namespace

const fuse_lowlevel_ops& fuse_operations() {
  static const fuse_lowlevel_ops operations{.init = init,
                                            .lookup = lookup,
                                            .forget = forget,
                                            .getattr = getattr,
                                            .setattr = setattr,
                                            .readlink = readlink,
                                            .mknod = mknod,
                                            .mkdir = mkdir,
                                            .unlink = unlink,
                                            .rmdir = rmdir,
                                            .symlink = symlink,
                                            .rename = rename,
                                            .link = link,
                                            .open = open,
                                            .read = read,
                                            .write = write,
                                            .flush = flush,
                                            .release = release,
                                            .fsync = fsync,
                                            .opendir = opendir,
                                            .releasedir = releasedir,
                                            .fsyncdir = fsyncdir,
                                            .statfs = statfs,
                                            .setxattr = setxattr,
                                            .getxattr = getxattr,
                                            .listxattr = listxattr,
                                            .removexattr = removexattr,
                                            .create = create,
                                            .getlk = getlk,
                                            .setlk = setlk,
                                            .ioctl = ioctl,
                                            .flock = flock,
                                            .readdirplus = readdirplus};
  return operations;
}

}  // namespace gitkv::fs
