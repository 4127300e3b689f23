#include "engine/local/database.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <thread>

#include <sys/stat.h>
#include <unordered_map>
#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv::local {
namespace {

constexpr int kSchemaVersion = 1;

constexpr const char* kSettings = R"(
  PRAGMA synchronous = NORMAL;
  PRAGMA cache_size = -8000;
  PRAGMA temp_store = MEMORY;
  PRAGMA secure_delete = FAST;
  PRAGMA journal_size_limit = 20000000;
)";

Error corruption(const Path& database) {
  return {Fault::damaged, "the local state in " + printable(database.parent_path().native()) +
                              " is corrupt; `gitkv repair` renews it, and keeps the queued writes that can be read"};
}

/// Made at the first flush. SQLite would take a database that has since been emptied or removed for a new one.
Path mark_of_use(const Path& database) { return Path(database) += "-used"; }

/// SQLite's own handler sleeps for up to 100 ms at a time, far longer than most transactions take.
int wait_for_other_writer(void* /*unused*/, int attempts) {
  constexpr int kAttemptsMax = 120'000;
  std::this_thread::sleep_for(std::chrono::microseconds(std::min(50 + attempts * 50, 1000)));
  return attempts < kAttemptsMax ? 1 : 0;
}

}  // namespace

struct Database::Connection {
  Connection() = default;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    for (const auto& [sql, idle] : statements) {
      for (sqlite3_stmt* statement : idle) sqlite3_finalize(statement);
    }
    sqlite3_close(handle);
  }

  sqlite3* handle = nullptr;
  std::recursive_mutex mutex;
  std::unordered_map<const char*, std::vector<sqlite3_stmt*>> statements;
};

Database::Rows::Rows(Database& database, const char* sql)
    : database_(database),
      connection_(database.is_in_transaction() ? *database.writer_ : *database.reader_),
      lock_(connection_.mutex),
      idle_(connection_.statements[sql]) {
  if (idle_.empty()) {
    const int code = sqlite3_prepare_v3(connection_.handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement_, nullptr);
    if (code != SQLITE_OK) database.fail(connection_, code);
  } else {
    statement_ = idle_.back();
    idle_.pop_back();
  }
  if (&connection_ == database.reader_.get()) database.snapshot_->enter();
}

Database::Rows::Rows(Rows&& other) noexcept
    : database_(other.database_),
      connection_(other.connection_),
      lock_(std::move(other.lock_)),
      idle_(other.idle_),
      statement_(std::exchange(other.statement_, nullptr)) {}

Database::Rows::~Rows() {
  if (statement_ == nullptr) return;
  sqlite3_reset(statement_);
  sqlite3_clear_bindings(statement_);
  idle_.push_back(statement_);
  if (&connection_ == database_.reader_.get()) database_.snapshot_->leave();
}

bool Database::Rows::next() {
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) database_.fail(connection_, code);
  return code == SQLITE_ROW;
}

int64_t Database::Rows::finish() {
  while (next()) {
  }
  return sqlite3_changes(connection_.handle);
}

bool Database::Rows::is_null(int column) const { return sqlite3_column_type(statement_, column) == SQLITE_NULL; }

int64_t Database::Rows::integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Database::Rows::bytes(int column) const {
  const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {start, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

void Database::Rows::bind(std::string_view bytes) {
  // A null pointer would bind NULL.
  const int code = sqlite3_bind_blob64(statement_, ++bound_, bytes.empty() ? "" : bytes.data(), bytes.size(),
                                       copies_parameters_ ? SQLITE_TRANSIENT : SQLITE_STATIC);
  if (code != SQLITE_OK) database_.fail(connection_, code);
}

void Database::Rows::bind_integer(int64_t number) { sqlite3_bind_int64(statement_, ++bound_, number); }

Database::Database(Path path, const char* schema)
    : path_(std::move(path)), writer_(std::make_unique<Connection>()), reader_(std::make_unique<Connection>()) {
  // Two processes that switch a new file to WAL mode at once would fail each other.
  const FileLock opening(Path(path_) += "-opening", {});
  counter_.emplace(Path(path_) += "-commits");
  if (std::error_code missing; exists(mark_of_use(path_), missing) && (file_size(path_, missing) == 0 || missing))
    throw corruption(path_);
  open(*writer_);
  open(*reader_);
  snapshot_.emplace(*counter_, reader_->mutex,
                    [this](const char* sql) { sqlite3_exec(reader_->handle, sql, nullptr, nullptr, nullptr); });
  checkpointer_.emplace(writer_->handle, [this] {
    Connection own;
    open(own);
    sqlite3_exec(own.handle, "PRAGMA wal_checkpoint", nullptr, nullptr, nullptr);
  });
  // A large transaction holds more than that, rather than write the same pages again and again.
  run_script("PRAGMA cache_spill = 8000");
  const int64_t version = number("PRAGMA user_version");
  if (version == 0) {
    run_script("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL");
    transact([&] { run_script(fmt::format("{}; PRAGMA user_version = {}", schema, kSchemaVersion).c_str()); });
  } else if (version != kSchemaVersion) {
    throw Error(Fault::damaged, printable(path_.native()) + " was written by a newer gitkv; upgrade gitkv");
  }
  // SQLite keeps no locks on this file, so a descriptor of our own does no harm; opened now, it hears of every failure
  // to write it. What is no longer in it, a checkpoint has flushed.
  journal_ = File(Path(path_) += "-wal", O_RDONLY);
}

Database::~Database() = default;

void Database::open(Connection& connection) {
  int code = sqlite3_open_v2(path_.c_str(), &connection.handle,
                             SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  if (code == SQLITE_OK) code = sqlite3_busy_handler(connection.handle, wait_for_other_writer, nullptr);
  if (code == SQLITE_OK) code = sqlite3_exec(connection.handle, kSettings, nullptr, nullptr, nullptr);
  if (code != SQLITE_OK) fail(connection, code);
}

void Database::transact(const std::function<void()>& work) {
  if (is_in_transaction()) return work();
  const std::scoped_lock lock(writer_->mutex);
  transacting_thread_ = std::this_thread::get_id();
  ++transactions_;
  uint64_t commit = 0;
  const auto end = [&] {
    counter_->end(commit);
    transacting_thread_ = std::thread::id();
  };
  try {
    query("BEGIN IMMEDIATE").next();
    work();
    commit = counter_->begin();
    snapshot_->release();  // The commit may bring a checkpoint.
    query("COMMIT").next();
  } catch (...) {
    sqlite3_exec(writer_->handle, "ROLLBACK", nullptr, nullptr, nullptr);
    end();
    throw;
  }
  end();
  ++commits_;
}

void Database::sync() {
  const uint64_t wanted = commits_;
  const std::scoped_lock lock(sync_mutex_);
  if (commits_synced_ >= wanted) return;
  if (commits_synced_ == 0) sync_path(path_.parent_path());
  const uint64_t covered = commits_;
  try {
    if (!journal_has_hole_) journal_.sync();
  } catch (const Error&) {
    journal_has_hole_ = true;
  }
  // Linux doesn't write again the pages of a flush that failed, and recovery would stop at them. A checkpoint copies
  // them from memory to the database.
  if (journal_has_hole_ && !empty_journal())
    throw Error(Fault::io, "cannot flush " + printable(path_.native()) + " to disk");
  // Or the old journal could come back, and undo what came after its hole.
  if (journal_has_hole_) journal_.sync();
  journal_has_hole_ = false;
  if (commits_synced_ == 0) mknod(mark_of_use(path_).c_str(), S_IFREG | 0600, 0);
  commits_synced_ = covered;
}

uint64_t Database::version() {
  const std::optional<uint64_t> stable = stable_version();
  return stable ? *stable : ++unstable_versions_ << 32;
}

std::optional<uint64_t> Database::stable_version() const {
  return is_in_transaction() ? std::nullopt : snapshot_->version();
}

uint64_t Database::used_bytes() {
  return (number("PRAGMA page_count") - number("PRAGMA freelist_count")) * number("PRAGMA page_size");
}

void Database::set_cache_size(uint64_t bytes) {
  const std::string pragma = fmt::format("PRAGMA cache_size = -{}", bytes >> 10);
  for (Connection* connection : {writer_.get(), reader_.get()}) {
    const std::scoped_lock lock(connection->mutex);
    sqlite3_exec(connection->handle, pragma.c_str(), nullptr, nullptr, nullptr);
  }
}

bool Database::shrink() {
  execute("PRAGMA incremental_vacuum");
  return empty_journal();
}

bool Database::empty_journal() {
  snapshot_->release();
  const std::scoped_lock lock(writer_->mutex);
  checkpointer_->finish();
  sqlite3_busy_timeout(writer_->handle, 200);
  const int code = sqlite3_wal_checkpoint_v2(writer_->handle, nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  sqlite3_busy_handler(writer_->handle, wait_for_other_writer, nullptr);
  return code == SQLITE_OK;
}

void Database::run_script(const char* sql) {
  const int code = sqlite3_exec(writer_->handle, sql, nullptr, nullptr, nullptr);
  if (code != SQLITE_OK) fail(*writer_, code);
}

void Database::fail(const Connection& connection, int code) const {
  const std::string shown = printable(path_.parent_path().native());
  const int cause = code == SQLITE_IOERR ? sqlite3_system_errno(connection.handle) : 0;
  if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT) {
    throw Error(Fault::no_space, "the disk that holds " + shown + " is full; free some space");
  }
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || contains(sqlite3_errmsg(connection.handle), "no such "))
    throw corruption(path_);
  throw Error(Fault::io, "cannot use the local state in " + shown + ": " + sqlite3_errmsg(connection.handle));
}

}  // namespace gitkv::local
