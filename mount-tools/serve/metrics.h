#pragma once

#include <array>
#include <map>
#include <mutex>

#include "engine/relay/receiver.h"
#include "engine/status.h"
#include "mount-tools/serve/message.h"

namespace gitkv::serve {

/// /metrics: the server's counts and the store's status, in Prometheus's text format. Threads may share it.
class Metrics {
 public:
  /// `route` must outlive this. It becomes a label, so it is nothing that a client sent.
  void count(std::string_view route, Code code, Duration took);
  Response report(const Status& status, const relay::Receiver::Counts& webhook, uint64_t watchers);

 private:
  static constexpr std::array kBucketSeconds{0.0001, 0.001, 0.01, 0.1, 1.0, 10.0};

  struct Tally {
    std::map<Code, uint64_t> by_code;
    /// How many took no longer than each bucket's bound.
    std::array<uint64_t, kBucketSeconds.size()> within{};
    uint64_t count = 0;
    double seconds = 0;
  };

  std::mutex mutex_;
  std::map<std::string_view, Tally> routes_;
};

}  // namespace gitkv::serve
