#pragma once

#include <functional>
#include <future>

struct sqlite3;

namespace gitkv::local {

/// Copies the write-ahead log to the database once it is long, as SQLite would; but after a very large transaction on
/// another thread, since that takes about as long as the transaction did. Use it with the writer's mutex.
class Checkpointer {
 public:
  /// `checkpoint_apart` makes a checkpoint through a connection of its own.
  Checkpointer(sqlite3* writer, std::function<void()> checkpoint_apart);
  Checkpointer(const Checkpointer&) = delete;
  Checkpointer& operator=(const Checkpointer&) = delete;
  ~Checkpointer();

  /// Waits for the other thread, if it is at work.
  void finish();

 private:
  void after_commit(int pages);

  sqlite3* writer_;
  std::function<void()> checkpoint_apart_;
  int last_pages_ = 0;
  std::future<void> apart_;
};

}  // namespace gitkv::local
