#pragma once

#include "fs/attributes.h"
#include "fs/locks.h"
#include "fs/open_directories.h"
#include "fs/past.h"
#include "fs/tree.h"

struct fuse_lowlevel_ops;
struct fuse_session;

namespace gitkv::fs {

/// A store as a filesystem. Its parts know nothing of libfuse.
struct Filesystem {
  Filesystem(Store& store, Names names) : volume(store, names) {}

  Volume volume;
  Tree tree{volume};
  Past past{volume};
  Attributes attributes{volume};
  OpenFiles files{volume};
  OpenDirectories directories{volume};
  Locks locks;
};

class RequestLoop;

/// What libfuse passes to each operation.
struct FuseContext {
  Filesystem& filesystem;
  fuse_session* session = nullptr;
  /// Hears why a request failed with EIO, which is all that its caller learns.
  std::function<void(const std::string&)> report;
  RequestLoop* loop = nullptr;
};

const fuse_lowlevel_ops& fuse_operations();

}  // namespace gitkv::fs
