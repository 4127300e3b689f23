#pragma once

#include <atomic>
#include <optional>

#include "engine/base/file.h"

namespace gitkv::local {

/// Counts all processes' commits to a database in shared memory, so that "has anything changed?" takes no system call.
class CommitCounter {
 public:
  explicit CommitCounter(const Path& path);
  CommitCounter(const CommitCounter&) = delete;
  CommitCounter& operator=(const CommitCounter&) = delete;
  ~CommitCounter();

  /// Call it with the database's write lock, just before the commit, and pass its result to `end` after.
  uint64_t begin() { return ++counts_->begun; }
  void end(uint64_t commit);

  /// Nothing while a commit is under way, or after one whose process died.
  [[nodiscard]] std::optional<uint64_t> settled() const {
    const uint64_t ended = counts_->ended;
    return counts_->begun == ended ? ended : std::optional<uint64_t>();
  }

 private:
  struct Counts {
    std::atomic<uint64_t> begun;
    std::atomic<uint64_t> ended;
  };

  Counts* counts_ = nullptr;
};

}  // namespace gitkv::local
