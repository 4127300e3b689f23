#pragma once

#include <atomic>
#include <map>

#include "engine/publish/publisher.h"
#include "engine/relay/carrier.h"
#include "engine/relay/flight.h"

namespace gitkv::relay {

/// Drains the outbox by the strategy in force: through the publisher of this process, or in batches to another. Either
/// way a write leaves only when the log shows its receipt. Safe for many threads and processes.
///
/// Each method throws at the first failure that only time can mend. The caller decides when to try again.
class Sender {
 public:
  /// Without a `chosen` strategy, the store's setting decides.
  Sender(local::State& state, const Address& address, read::LogFollower& follower, publish::Publisher& publisher,
         crypto::Vault& vault, std::optional<Strategy> chosen);

  [[nodiscard]] Strategy strategy();
  /// For a process that others relay to.
  void always_push() { always_pushes_ = true; }
  /// Throws Fault::too_large, naming the limit, if a change that brings this many bytes couldn't be sent.
  void require_sendable(uint64_t bytes);

  /// Sends the writes that have lingered long enough, and again those whose receipts are overdue.
  void send_due(const Patience& patience);
  /// Sends every write up to the change `last`, at once. Unless it `awaits` them, relayed ones may still be under way.
  void send_through(local::ChangeId last, bool awaits, const Patience& patience);

 private:
  enum class Haste { lingering, at_once, awaited };

  /// Runs `push` if the strategy is direct, and stays so. Returns the strategy.
  Strategy push_if_direct(const std::function<void()>& push, const Patience& patience);
  bool has_workflow(const Patience& patience);
  /// Sends as many batches as may be under way.
  Flight hand_over(Strategy strategy, local::ChangeId last, Haste haste, const Patience& patience);
  /// Returns false if there was nothing to send.
  bool send_batch(Strategy strategy, Flight& flight, bool lingering, const Patience& patience);
  Carrier& carrier(Strategy strategy);
  std::optional<std::string> setting(const char* name);
  Duration resend_after(Strategy strategy);

  local::State& state_;
  const Address& address_;
  read::LogFollower& follower_;
  publish::Publisher& publisher_;
  crypto::Vault& vault_;
  const std::optional<Strategy> chosen_;
  std::atomic<bool> always_pushes_ = false;
  /// The host won't let us push, and the store has the workflow.
  std::atomic<bool> must_dispatch_ = false;
  /// Guarded by the publisher's lock.
  std::map<Strategy, std::unique_ptr<Carrier>> carriers_;
};

}  // namespace gitkv::relay
