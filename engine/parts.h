#pragma once

#include "engine/contents.h"
#include "engine/erasure/collector.h"
#include "engine/relay/sender.h"
#include "engine/sources/lookout.h"
#include "engine/store.h"

namespace gitkv {

/// What a Store is made of, and the exchanges with the repository that both its callers and its upkeep make.
struct Parts {
  Parts(const Address& address, const Store::Options& options);

  /// These note how they went, for `last_error`.
  void refresh(const Patience& patience);
  void send_due(const Patience& patience);
  void send_through(local::ChangeId last, const Patience& patience, bool awaits = true);
  /// Finds the changes that were made by hand, and logs them if we may.
  void scan_refs(const Patience& patience);

  /// What must follow a push of records.
  void finish_sending(const Patience& patience);

  std::optional<std::string> last_error();
  /// Caches the values that were published after `cursor`.
  void prefetch(local::Index::ValueCursor& cursor, const Patience& patience);

  [[nodiscard]] Time exact_time() const { return wall_time() - clock_lead.load(); }

  const bool read_only;
  std::atomic<Duration> clock_lead{};
  local::State state;
  git::Remote remote;
  read::LogFollower follower{state, remote};
  sources::Roster roster;
  sources::Lookout lookout{state, roster, follower};
  read::ValueReader values{state, roster, remote.address().scheme == Address::Scheme::local};
  crypto::Vault vault;
  crypto::Sealing sealing{vault, state.index};
  Contents contents{state, vault, sealing, values};
  publish::Publisher publisher;
  relay::Sender sender;
  read::HistoryLoader history{state, remote, follower, sealing};
  erasure::Collector collector{state, remote, publisher, history};
  /// Whether a path is a directory on a day.
  local::Recent<std::string, bool> directories{state.database};

 private:
  void noting(std::string_view note, const std::function<void()>& exchange);
  void set_error(std::string_view note, const std::optional<std::string>& error);

  std::mutex mutex_;
  /// The errors that the database couldn't take, most likely because they are that its disk is full.
  std::map<std::string_view, std::string> unnoted_;
};

}  // namespace gitkv
