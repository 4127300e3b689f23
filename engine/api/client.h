#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/store.h"

namespace gitkv {

/// A timeout that starts to run when it is first needed, and so not while input is being read.
class TimeLimit {
 public:
  explicit TimeLimit(Duration timeout) : timeout_(timeout) {}

  [[nodiscard]] Duration timeout() const { return timeout_; }
  const Patience& patience() { return patience_ ? *patience_ : patience_.emplace(timeout_); }

 private:
  Duration timeout_;
  std::optional<Patience> patience_;
};

/// One request to a store that has no upkeep: a run of the command, or a call to the library. It catches up once, bears
/// with a repository that is out of reach, and sees its writes through.
class Client {
 public:
  /// How long after a change the mounts on this machine may still show what was there before.
  static constexpr std::chrono::milliseconds kMountLag{60};

  struct Manner {
    /// Whether it queues writes, and so will say itself if the repository is out of reach.
    bool writes = false;
    /// Whether it is content with the local state, if there is any, and leaves its writes queued.
    bool stays_local = false;
    /// Whether a mount, with credentials of its own, keeps the local state fresh.
    bool has_mount = false;
    /// Hears that a read is from a state that may be out of date.
    std::function<void(const std::string&)> warn;
  };

  Client(Store& store, TimeLimit& limit, Manner manner) : store_(store), limit_(limit), manner_(std::move(manner)) {}

  /// The store, brought up to date. If the repository is out of reach, a known store is used as it is, with a warning.
  Store& fresh();
  /// As Store::bind, on a machine that is new to the store too.
  Key bind(Key key);
  /// Nothing if the key is absent. Only the repository can say so: if that is out of reach, this throws.
  std::optional<Record> find(const Key& key);

  /// Makes the write durable, waits until it is in the repository, and throws if that rejected one of `keys`.
  void finish_write(const std::vector<Key>& keys);
  /// As Store::transact, and then waits for the mounts.
  void transact(const Store::Plan& plan, const Patience& patience);
  /// Replaces a small text value, exactly, with what `next` makes of it; nothing stands for an absent or empty one.
  /// White space around the text is kept. Returns the new text.
  using Rewrite = std::function<std::string(std::optional<std::string_view>)>;
  std::string rewrite_text(const Key& key, const Rewrite& next, const Patience& patience);
  /// Waits until the mounts on this machine show all that the store did at the time `changed`.
  void await_mounts(Instant changed);

 private:
  /// Runs `refresh`, and bears its failure if the local state can stand in.
  void refresh_if_possible(const std::function<void()>& refresh);
  void send_leftovers();

  Store& store_;
  TimeLimit& limit_;
  Manner manner_;
  bool refreshed_ = false;
  /// Why the store may be out of date.
  std::optional<Error> stale_;
};

}  // namespace gitkv
