#include "fs/fuse_request.h"
#include "fs/request_loop.h"

namespace gitkv::fs {
namespace {

int errno_for(Fault fault) {
  switch (fault) {
    // clang-format off
    case Fault::invalid:        return EINVAL;
    case Fault::not_found:      return ENOENT;
    case Fault::exists:         return EEXIST;
    case Fault::not_empty:      return ENOTEMPTY;
    case Fault::is_directory:   return EISDIR;
    case Fault::not_directory:  return ENOTDIR;
    case Fault::no_attribute:   return ENODATA;
    case Fault::unknown_uuid:
    case Fault::no_key:         return ENOKEY;
    case Fault::not_permitted:  return EPERM;
    case Fault::not_supported:  return EOPNOTSUPP;
    case Fault::would_block:    return EAGAIN;
    case Fault::too_large:      return EFBIG;
    case Fault::name_too_long:  return ENAMETOOLONG;
    case Fault::bad_encoding:   return EILSEQ;
    case Fault::not_retained:   return ENODATA;
    case Fault::read_only:      return EROFS;
    case Fault::no_space:       return ENOSPC;
    case Fault::interrupted:    return EINTR;
    default:                    return EIO;
      // clang-format on
  }
}

double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

fuse_entry_param to_entry(const Found& found) {
  return {.ino = found.attributes.st_ino,
          .attr = found.attributes,
          .attr_timeout = seconds(found.attributes_valid),
          .entry_timeout = seconds(found.name_valid)};
}

}  // namespace

Patience Request::patience() const {
  return Patience([raw = raw_, session = context_.session, loop = context_.loop] {
    loop->hand_over();  // Only what waits asks.

    return fuse_req_interrupted(raw) != 0 || fuse_session_exited(session) != 0;
  });
}

void Request::reply_entry(const Found& found) {
  const fuse_entry_param entry = to_entry(found);
  if (fuse_reply_entry(raw_, &entry) != 0) context_.filesystem.tree.forget(entry.ino, 1);
}

void Request::reply_attributes(const Found& found) {
  fuse_reply_attr(raw_, &found.attributes, seconds(found.attributes_valid));
}

void Request::reply_xattr(std::string_view bytes, size_t room) {
  if (room == 0) {
    fuse_reply_xattr(raw_, bytes.size());
  } else if (room < bytes.size()) {
    reply_errno(ERANGE);
  } else {
    reply_bytes(bytes);
  }
}

void Request::reply_opened(const Opened& opened, fuse_file_info& info, const std::optional<Found>& created) {
  info.fh = opened.handle;
  info.direct_io = opened.uncached ? 1 : 0;
  info.noflush = opened.read_only ? 1 : 0;
  info.keep_cache = opened.keeps_pages ? 1 : 0;
  const fuse_entry_param entry = to_entry(created.value_or(Found()));
  if ((created ? fuse_reply_create(raw_, &entry, &info) : fuse_reply_open(raw_, &info)) == 0) return;
  // The kernel gave up on the request, and will send no RELEASE.
  try {
    context_.filesystem.files.release(opened.handle);
  } catch (const Error& error) {
    context_.report(error.what());
  }
  if (created) context_.filesystem.tree.forget(entry.ino, 1);
}

void Request::reply_failure(const std::exception& failure) {
  if (dynamic_cast<const StaleNode*>(&failure) != nullptr) return reply_errno(ESTALE);
  const auto* error = dynamic_cast<const Error*>(&failure);
  const int code = error != nullptr ? errno_for(error->fault()) : EIO;
  if (code == EIO || error->fault() == Fault::not_retained) context_.report(failure.what());
  reply_errno(code);
}

bool DirectoryReply::has_room_for(const std::string& name) {
  return used_ + fuse_add_direntry_plus(raw_, nullptr, 0, name.c_str(), nullptr, 0) <= buffer_.size();
}

void DirectoryReply::add(const std::string& name, const Found& found, uint64_t next_offset) {
  const fuse_entry_param entry = to_entry(found);
  used_ += fuse_add_direntry_plus(raw_, &buffer_[used_], buffer_.size() - used_, name.c_str(), &entry,
                                  static_cast<off_t>(next_offset));
}

}  // namespace gitkv::fs
