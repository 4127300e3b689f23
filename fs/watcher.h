#pragma once

#include <thread>

#include "engine/base/stop_signal.h"
#include "fs/volume.h"

namespace gitkv::fs {

/// Brings changes from elsewhere to the files that are open, which no lookup will refresh. It has a thread of its own
/// because the kernel can't be notified from within a request.
class Watcher {
 public:
  /// `invalidate` makes the kernel ask again for a node's attributes.
  Watcher(Volume& volume, std::function<void(NodeId)> invalidate);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() { stop_.raise(); }

 private:
  void run();
  void refresh(const std::shared_ptr<FileNode>& file, const Patience& patience);
  /// When two machines append at once, the log's order isn't the one that this mount's readers have seen. They keep
  /// their inode, which gets the other machine's lines at its end; new readers get the log's order.
  void follow_appends(FileNode& file, const Record& record, Lock& lock, const Patience& patience);

  Volume& volume_;
  std::function<void(NodeId)> invalidate_;
  StopSignal stop_;
  std::jthread thread_;
};

}  // namespace gitkv::fs
