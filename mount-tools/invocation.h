#pragma once

#include <memory>

#include "engine/api/client.h"
#include "engine/store.h"
#include "mount-tools/command_line.h"
#include "mount-tools/mount_table.h"

namespace gitkv::tools {

/// A plain "no": the key is missing, or a condition doesn't hold.
class NotSo : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One run of a command, and the steps that commands have in common.
class Invocation {
 public:
  explicit Invocation(const CommandLine& parsed);

  const CommandLine& line;
  /// What the store is opened with.
  PasswordSource password;

  [[nodiscard]] bool wants_json() const { return line.has("json"); }
  [[nodiscard]] Duration timeout() const { return limit_.timeout(); }
  /// Ends after --timeout, counted from the first call.
  const Patience& patience() { return limit_.patience(); }
  /// For work that takes as long as the store or a value is large: a deadline only if --timeout was given.
  Patience patience_if_asked() { return line.has("timeout") ? patience() : Patience(); }

  /// The store that the user named, by -s or $GITKV_STORE.
  [[nodiscard]] std::optional<std::string> named_store() const;
  /// The address of the store to use, and the root of its local state. It opens neither.
  [[nodiscard]] std::pair<Address, Path> location() const;
  /// The store to use, not yet brought up to date.
  Store& local_store();
  /// The mount through which that store was named, if it was.
  const std::optional<Mounted>& mount();
  /// Uses the store of this mount, whatever else was named.
  void use(const Mounted& mounted);
  /// This run's use of that store.
  Client& client();

  /// The store, brought up to date. If the repository is out of reach, a known store is used as it is, with a warning.
  Store& store() { return client().fresh(); }
  /// The key in an argument: JSON with --json-key, and otherwise a string.
  [[nodiscard]] Key literal_key(size_t argument) const;
  /// The same bound to the store, unless the argument is a known UUID.
  Key key(size_t argument);
  /// The record that an argument names. Throws NotSo if there is none.
  Record record(size_t argument);

  /// Waits until what was written is in the repository, unless --no-wait was given.
  void finish_write(const std::vector<Key>& keys) { client().finish_write(keys); }
  /// Sends a long queue, with a progress bar. It isn't given up while it is still getting shorter.
  void publish_all();
  /// An exact write. An interrupt withdraws it, if that is still possible.
  void transact(const Store::Plan& plan);
  /// With --json, prints what became of the key.
  void report(const Key& key);
  /// Waits until the mounts on this machine show all that the store did at the time `changed`.
  void await_mounts(Instant changed) { client().await_mounts(changed); }

 private:
  /// The argument's key if it is a known UUID.
  std::optional<Key> known_key(size_t argument);

  TimeLimit limit_;
  std::optional<Mounted> mount_;
  std::unique_ptr<Store> store_;
  std::optional<Client> client_;
};

/// Runs `parse` on something that the user typed, and makes an Error from it a UsageError.
template <typename Parse>
auto as_usage(const Parse& parse) {
  try {
    return parse();
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

/// Lasts until SIGINT, SIGTERM or SIGHUP. The first of each no longer ends the process.
Patience until_interrupted();

/// All of standard input. Throws Fault::too_large soon after `size_max`.
std::string read_input(uint64_t size_max);

}  // namespace gitkv::tools
