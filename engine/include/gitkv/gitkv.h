#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace gitkv {

/// What the library throws. Its message is one line that says what happened and, where known, what to do next.
class Failure : public std::runtime_error {
 public:
  enum class Cause {
    invalid,      ///< The request can't be met: a bad address, key or value, or a write to a read-only database.
    no_store,     ///< There is no store at the address.
    password,     ///< The password is missing or wrong.
    denied,       ///< The host wants other credentials.
    unreachable,  ///< The repository didn't answer in time. Nothing was written.
    rejected,     ///< The host turned a write down.
    queued,       ///< The write is safe on this machine, and a later call sends it. Don't repeat it.
    damaged,      ///< The repository or the local state is corrupt, or has been tampered with.
    system,       ///< This machine failed, as with a full disk.
  };

  Failure(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}

  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

struct DatabaseOptions {
  /// Makes the store if it is missing.
  bool create = false;
  bool read_only = false;
  /// For a store that has one.
  std::optional<std::string> password;
  /// How long each call waits for the repository.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  /// How far behind the repository a read may be. With zero, every read asks it.
  std::chrono::milliseconds max_age{0};
  /// Where the index, the cache and unsent writes are kept. By default, where the command keeps them.
  std::filesystem::path state_directory;
  /// Hears that the repository is out of reach, when a read or a watch goes on without it.
  std::function<void(const std::string&)> warn;
};

/// A key-value store in a Git repository. Keys are UTF-8 text, and values are any bytes. Any number of threads may
/// share a Database, and any number of programs, commands and mounts a store.
class Database {
 public:
  /// `store` is a path, an http(s) or ssh URL, or gh:OWNER/REPO. Only `create` makes this contact the repository.
  explicit Database(std::string_view store, const DatabaseOptions& options = {});
  Database(Database&&) noexcept;
  Database& operator=(Database&&) noexcept;
  ~Database();

  /// Nothing if the key is absent. Offline it gives what this machine last saw, but throws for a key that it lacks.
  [[nodiscard]] std::optional<std::string> get(std::string_view key) const;
  /// Those that start with `prefix`, in byte order.
  [[nodiscard]] std::vector<std::string> keys(std::string_view prefix = {}) const;

  /// Returns once the value is in the repository. With a `ttl` the key expires that long after each write; 0 is never.
  void put(std::string_view key, std::string_view value, std::optional<std::chrono::days> ttl = std::nullopt);
  /// Returns whether the key was there.
  bool remove(std::string_view key);
  /// Adds to a counter, which is 0 if absent, and returns the sum. No step is lost, however many machines race.
  int64_t increment(std::string_view key, int64_t step = 1);

  /// What the body of `transact` reads and writes through. It sees its own writes.
  class Transaction {
   public:
    [[nodiscard]] virtual std::optional<std::string> get(std::string_view key) = 0;
    virtual void put(std::string_view key, std::string_view value) = 0;
    virtual void remove(std::string_view key) = 0;

   protected:
    ~Transaction() = default;
  };
  /// Makes all of the body's writes in one revision, provided that no key that it read has changed by then; otherwise
  /// it runs the body again. If the body throws, nothing is written.
  void transact(const std::function<void(Transaction&)>& body);

  /// Sends what is queued, takes in changes made with plain git, and catches up. Returns the newest revision.
  uint64_t sync();

  struct Event {
    uint64_t revision = 0;
    std::string key;
    bool is_removal = false;
  };
  /// Passes on each change to a key that starts with `prefix`, in order and with no gaps, until `stop` is requested. It
  /// starts after the revision `since`, or else now, and once started waits out any outage.
  void watch(std::string_view prefix, const std::function<void(const Event&)>& deliver, const std::stop_token& stop,
             std::optional<uint64_t> since = std::nullopt) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gitkv
