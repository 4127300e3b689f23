#pragma once

#include <memory>

#include "engine/base/patience.h"
#include "engine/git/address.h"
#include "engine/relay/batch.h"
#include "engine/relay/strategy.h"

namespace gitkv::relay {

/// What a strategy allows, and needs.
struct Terms {
  static Terms of(Strategy strategy);

  /// The bytes that one change may bring.
  uint64_t value_bytes_max = 0;
  /// A batch is filled up to `batch_bytes`. One with a single write may reach `batch_bytes_max`.
  uint64_t batch_bytes = 0;
  uint64_t batch_bytes_max = 0;
  /// How many batches may be under way at once.
  size_t window = 0;
  Duration resend_after{};
  /// What to check when no receipt comes.
  std::string_view remedy;
};

/// Takes batches to a publisher, with no promise that they arrive. It is for one thread.
class Carrier {
 public:
  Carrier() = default;
  Carrier(const Carrier&) = delete;
  Carrier& operator=(const Carrier&) = delete;
  virtual ~Carrier() = default;

  /// Throws if a batch couldn't be sent now.
  virtual void check(const Patience& patience) = 0;
  /// After a failure that may pass, the batch may have gone all the same. After any other, it has not.
  virtual void send(std::string_view store, std::string_view batch, const Patience& patience) = 0;
};

/// These don't connect. They throw if the environment or the store's address lacks what they need.
std::unique_ptr<Carrier> redis_carrier();
std::unique_ptr<Carrier> webhook_carrier();
std::unique_ptr<Carrier> workflow_carrier(const Address& address);

}  // namespace gitkv::relay
