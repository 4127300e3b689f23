#pragma once

#include <list>
#include <mutex>

#include "fs/open_files.h"

namespace gitkv::fs {

/// An advisory lock on a range of a record, or the lifting of one.
struct RangeLock {
  enum class Type : uint8_t { none, shared, exclusive };

  uint64_t record = 0;  ///< See LockNames.
  /// `flock` and `fcntl` locks don't see each other.
  bool by_flock = false;
  Type type = Type::none;
  uint64_t first = 0;
  uint64_t last = std::numeric_limits<int64_t>::max();
  uint64_t owner = 0;
  HandleId handle = 0;
  pid_t process = 0;
};

/// The locks of one mount. The kernel would keep them by inode, and so lose them at each change from elsewhere.
class Locks {
 public:
  /// A lock that stands in the way of `wanted`.
  std::optional<RangeLock> test(const RangeLock& wanted);
  /// Throws Fault::would_block if the lock is taken and `may_wait` isn't set.
  void set(const RangeLock& wanted, bool may_wait, const Patience& patience);

  /// Closing any descriptor of a file lifts its process's `fcntl` locks on it.
  void release_owner(uint64_t record, uint64_t owner);
  void release_handle(HandleId handle);

 private:
  [[nodiscard]] const RangeLock* conflict(const RangeLock& wanted) const;
  /// Takes the range of `wanted` out of its owner's locks.
  void lift(const RangeLock& wanted);

  std::mutex mutex_;
  std::list<RangeLock> held_;
};

}  // namespace gitkv::fs
