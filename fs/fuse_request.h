#pragma once

#include <fuse_lowlevel.h>

#include "fs/filesystem.h"

namespace gitkv::fs {

/// One request from the kernel. Exactly one of its replies must be called.
class Request {
 public:
  /// Calls `handle` with the request and the filesystem, and turns what it throws into the reply.
  template <typename Handler>
  static void serve(fuse_req_t raw, const Handler& handle) noexcept {
    Request request(raw);
    try {
      handle(request, request.context_.filesystem);
    } catch (const std::exception& failure) {
      request.reply_failure(failure);
    }
  }

  /// Ends when the caller is interrupted, or the mount is going away.
  [[nodiscard]] Patience patience() const;
  [[nodiscard]] const fuse_ctx& caller() const { return *fuse_req_ctx(raw_); }

  void reply_done() { reply_errno(0); }
  void reply_errno(int code) { fuse_reply_err(raw_, code); }
  void reply_entry(const Found& found);
  void reply_attributes(const Found& found);
  void reply_bytes(std::string_view bytes) { fuse_reply_buf(raw_, bytes.data(), bytes.size()); }
  /// The size of `bytes` if `room` is 0, and otherwise the bytes, as the xattr calls want.
  void reply_xattr(std::string_view bytes, size_t room);
  /// `created` is the file's entry, for a CREATE.
  void reply_opened(const Opened& opened, fuse_file_info& info, const std::optional<Found>& created);

 private:
  explicit Request(fuse_req_t raw) : raw_(raw), context_(*static_cast<FuseContext*>(fuse_req_userdata(raw))) {}

  void reply_failure(const std::exception& failure);

  fuse_req_t raw_;
  FuseContext& context_;
};

/// The entries of one READDIRPLUS reply.
class DirectoryReply final : public OpenDirectories::Reply {
 public:
  DirectoryReply(fuse_req_t raw, size_t room) : raw_(raw), buffer_(room, '\0') {}

  bool has_room_for(const std::string& name) override;
  void add(const std::string& name, const Found& found, uint64_t next_offset) override;
  [[nodiscard]] std::string_view bytes() const { return {buffer_.data(), used_}; }

 private:
  fuse_req_t raw_;
  std::string buffer_;
  size_t used_ = 0;
};

}  // namespace gitkv::fs
