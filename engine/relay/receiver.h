#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "engine/base/error.h"
#include "engine/base/stop_signal.h"
#include "engine/relay/parcel.h"

namespace gitkv {
struct Parts;
}

namespace gitkv::relay {

class Inbox;

struct ReceiverOptions {
  /// The least time between its pushes, besides what the host is known to need.
  Duration interval{};
  /// Hears of each new failure, in words that quote no batch.
  std::function<void(const std::string&)> report;
};

/// The publisher's end of every relay: it takes batches from any thread, and publishes them on one of its own. It needs
/// no password, and keeps nothing on disk, since writers send again what they don't see in the log.
class Receiver {
 public:
  struct Counts {
    uint64_t batches = 0;
    uint64_t bad_batches = 0;
    uint64_t writes = 0;  ///< Published.
    uint64_t pushes = 0;
    uint64_t waiting = 0;  ///< Batches in hand.
  };

  /// Store::start_receiver makes one.
  Receiver(Parts& parts, ReceiverOptions options);
  Receiver(const Receiver&) = delete;
  Receiver& operator=(const Receiver&) = delete;
  ~Receiver();

  /// Throws Fault::invalid or Fault::too_large for a bad batch, and Fault::would_block while too much is waiting.
  std::shared_ptr<const Parcel> submit(std::string_view batch);
  /// The same, and then waits for the outcome for as long as the patience lasts. The batch stays in hand after that.
  Outcome accept(std::string_view batch, const Patience& patience);

  [[nodiscard]] Counts counts() const;
  /// Why the last attempt to publish failed; nothing once one has worked.
  [[nodiscard]] std::optional<Error> failure() const;
  void report(const std::string& failure);

 private:
  void run();
  /// Returns whether there may be more to do at once.
  bool step(Inbox& inbox, const Patience& patience);
  void keep_interval(const Patience& patience);
  void finish(const Parcels& parcels);

  Parts& parts_;
  ReceiverOptions options_;

  mutable std::mutex mutex_;
  Parcels arrivals_;
  uint64_t weight_ = 0;  ///< Of all the parcels in hand.
  Counts counts_;
  std::optional<Error> failure_;
  std::string last_reported_;

  StopSignal stop_;
  std::jthread thread_;
};

}  // namespace gitkv::relay
