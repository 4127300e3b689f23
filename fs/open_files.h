#pragma once

#include <unordered_map>

#include "fs/volume.h"

namespace gitkv::fs {

using HandleId = uint64_t;

struct Opened {
  HandleId handle = 0;
  /// Whether its reads and writes should bypass the page cache.
  bool uncached = false;
  bool read_only = false;
  /// Whether the pages that the kernel holds are still good.
  bool keeps_pages = false;
};

/// Files from `open` to their last `close`.
class OpenFiles {
 public:
  explicit OpenFiles(Volume& volume) : volume_(volume) {}

  /// `flags` are those of open(2); `opener` is the calling thread. It fetches nothing.
  Opened open(NodeId id, int flags, pid_t opener);
  std::string read(HandleId id, uint64_t offset, size_t size, const Patience& patience);
  void write(HandleId id, uint64_t offset, std::string_view data, bool appending, const Patience& patience);
  /// One of the handle's descriptors is being closed, by the thread `closer`.
  void flush(HandleId id, pid_t closer);
  void sync(HandleId id);
  /// The last descriptor and mapping are gone.
  void release(HandleId id);
  /// Throws Fault::pending if a file whose `close` succeeded still can't be queued.
  void require_closed_queued();
  /// Saves every file, when the kernel has unmounted us without a word about their last closes.
  void release_all();

  /// What the handle's locks are on.
  uint64_t lock_name(HandleId id);

  std::string read_link(NodeId id, const Patience& patience);

 private:
  struct OpenHandle {
    /// Null for `.status`.
    std::shared_ptr<FileNode> file;
    std::string status;
    LockNames::Held lock_name;
    bool writes = false;
    bool uncached = false;
    pid_t opener = 0;
  };

  /// A process that has an encrypted file open, and makes or empties one beside it, is editing it, as `sed -i` and
  /// `jq . k > tmp` do. That one is encrypted too, whatever the directory's default.
  void encrypt_working_copies(const OpenHandle& opened);
  OpenHandle& handle(HandleId id) { return handles_.at(id); }

  Volume& volume_;
  HandleId last_handle_ = 0;
  std::unordered_map<HandleId, OpenHandle> handles_;
};

}  // namespace gitkv::fs
