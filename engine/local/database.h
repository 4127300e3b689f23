#pragma once

#include <atomic>
#include <concepts>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include <vector>

#include <thread>
#include "engine/base/file.h"
#include "engine/git/object.h"
#include "engine/local/checkpointer.h"
#include "engine/local/commit_counter.h"
#include "engine/local/snapshot.h"

struct sqlite3;
struct sqlite3_stmt;

namespace gitkv::local {

/// An SQLite database, shared by this process's threads, and by other processes. A query outside a transaction has a
/// connection of its own, and so never waits for one.
///
/// A committed transaction survives the death of the process. It survives a power cut once `sync` has returned.
/// Statements are cached by the address of their text, which must be a literal.
class Database {
 public:
  struct Connection;

  /// A query's results. It locks its connection against other threads, so it should not live long.
  class Rows {
   public:
    Rows(Rows&& other) noexcept;
    ~Rows();

    bool next();
    [[nodiscard]] bool is_null(int column) const;
    [[nodiscard]] int64_t integer(int column) const;
    /// Valid until `next`.
    [[nodiscard]] std::string_view bytes(int column) const;

   private:
    friend class Database;
    Rows(Database& database, const char* sql);

    void bind(std::string_view bytes);
    void bind(const ObjectId& id) { bind(id.bytes()); }
    void bind(const std::string& bytes) { bind(std::string_view(bytes)); }
    void bind(std::integral auto number) { bind_integer(static_cast<int64_t>(number)); }
    template <typename Present>
    void bind(const std::optional<Present>& parameter) {
      if (parameter) return bind(*parameter);
      ++bound_;
    }
    void bind_integer(int64_t number);
    int64_t finish();

    Database& database_;
    Connection& connection_;
    std::unique_lock<std::recursive_mutex> lock_;
    /// Those with the same text that no other query is using.
    std::vector<sqlite3_stmt*>& idle_;
    sqlite3_stmt* statement_ = nullptr;
    int bound_ = 0;
    bool copies_parameters_ = true;
  };

  /// Makes the file, with `schema`, if it is new.
  Database(Path path, const char* schema);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  template <typename... Parameters>
  [[nodiscard]] Rows query(const char* sql, const Parameters&... parameters) {
    Rows rows(*this, sql);
    (rows.bind(parameters), ...);
    return rows;
  }

  /// The first column of the first row; 0 if there is none.
  template <typename... Parameters>
  int64_t number(const char* sql, const Parameters&... parameters) {
    Rows rows = query(sql, parameters...);
    return rows.next() ? rows.integer(0) : 0;
  }

  /// Returns how many rows it changed.
  template <typename... Parameters>
  int64_t execute(const char* sql, const Parameters&... parameters) {
    int64_t changed = 0;
    const auto run = [&] {
      Rows rows(*this, sql);
      rows.copies_parameters_ = false;
      (rows.bind(parameters), ...);
      changed = rows.finish();
    };
    transact(std::ref(run));
    return changed;
  }

  /// For statements that act when they are prepared, and so can't be cached. Call it in a transaction.
  void run_script(const char* sql);

  /// Runs `work` with every other writer shut out, and undoes it if it throws. Within another, it joins that one.
  void transact(const std::function<void()>& work);
  /// Flushes all that was committed. Threads that call it together share one flush.
  void sync();
  /// The same, even if only other processes have committed since.
  void sync_all() {
    ++commits_;
    sync();
  }
  [[nodiscard]] bool is_in_transaction() const { return transacting_thread_ == std::this_thread::get_id(); }
  /// Changes whenever any process commits.
  uint64_t version();
  /// If it is the same before one query and before another, they give the same result. Nothing where that can't be
  /// told.
  [[nodiscard]] std::optional<uint64_t> stable_version() const;
  /// Tells one of this process's transactions from the others. Call it in one.
  [[nodiscard]] uint64_t transaction_number() const { return transactions_; }
  [[nodiscard]] uint64_t used_bytes();
  /// Lets each of its two connections keep that much in memory.
  void set_cache_size(uint64_t bytes);
  /// Gives free pages back to the filesystem, and empties the journal. False if other processes kept it from that.
  bool shrink();

 private:
  bool empty_journal();
  void open(Connection& connection);
  [[noreturn]] void fail(const Connection& connection, int code) const;

  Path path_;
  std::unique_ptr<Connection> writer_;
  std::unique_ptr<Connection> reader_;
  std::atomic<std::thread::id> transacting_thread_;
  std::optional<CommitCounter> counter_;
  std::optional<Snapshot> snapshot_;  ///< The reader's.
  std::optional<Checkpointer> checkpointer_;
  std::atomic<uint64_t> unstable_versions_ = 0;
  std::atomic<uint64_t> commits_ = 0;
  uint64_t transactions_ = 0;  ///< Guarded by the transaction.

  std::mutex sync_mutex_;
  File journal_;
  bool journal_has_hole_ = false;
  uint64_t commits_synced_ = 0;
};

}  // namespace gitkv::local
