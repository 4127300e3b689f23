#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "engine/base/time.h"
#include "engine/local/commit_counter.h"

namespace gitkv::local {

/// The state of the database that a connection's queries see.
///
/// Taking one costs two system calls, which is more than most queries do. So when they come in quick succession it is
/// kept from one to the next: until any process commits, and for a few milliseconds at most, since it holds up
/// checkpoints.
class Snapshot {
 public:
  /// `mutex` guards the connection, on which `run` runs a statement.
  Snapshot(const CommitCounter& counter, std::recursive_mutex& mutex, std::function<void(const char*)> run)
      : counter_(counter), mutex_(mutex), run_(std::move(run)) {}

  /// Call these around each query, with the mutex.
  void enter();
  void leave();
  /// Lets it go, unless a query is using it.
  void release();

  /// The counter's reading, if this thread's next query would see just that state.
  [[nodiscard]] std::optional<uint64_t> version() const;

 private:
  void keep();
  void release_when_due(const std::stop_token& stop);

  const CommitCounter& counter_;
  std::recursive_mutex& mutex_;
  std::function<void(const char*)> run_;

  int open_queries_ = 0;
  std::atomic<std::thread::id> user_;
  std::optional<uint64_t> taken_at_;
  Instant last_query_;
  int streak_ = 0;
  bool is_kept_ = false;
  std::condition_variable_any was_kept_;
  std::jthread thread_;
};

}  // namespace gitkv::local
