#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/base/patience.h"
#include "engine/record/entry.h"
#include "engine/sources/health.h"

namespace gitkv {
namespace git {
class Remote;
}

namespace read {

using Delivery = std::function<void(const Value&, std::string bytes)>;

/// What one source is asked for.
struct Errand {
  std::vector<Value> values;
  /// For a single value, a value commit that holds it; zeros if none is known.
  ObjectId commit;
  /// How many bytes have come so far. Each earns the source more time before it counts as late.
  std::atomic<uint64_t> progress = 0;
};

/// Somewhere off this machine that values' bytes can come from. Safe for many threads.
class Source {
 public:
  /// The most that is asked for in one request, but for a single larger value.
  struct Batch {
    size_t values = 1;
    uint64_t bytes = 0;
  };

  explicit Source(sources::Health& its_health) : health(its_health) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// Whether it is worth asking for `value`, which is in `commit` unless that is zeros.
  [[nodiscard]] virtual bool serves(const Value& /*value*/, ObjectId /*commit*/) const { return true; }
  /// Whether it is someone else's cache, which may keep what it sees for ever.
  [[nodiscard]] virtual bool is_stranger() const { return false; }
  [[nodiscard]] virtual Batch batch() const { return {}; }
  /// Whether it checks the bytes against their hashes itself.
  [[nodiscard]] virtual bool verifies() const { return false; }
  /// Delivers those of the values that it has. The caller checks the bytes, and one that is left out may still exist.
  virtual void fetch(Errand& errand, const Delivery& deliver, const Patience& patience) = 0;

  sources::Health& health;
};

std::shared_ptr<Source> git_source(git::Remote& remote, sources::Health& health);

/// A server that trickles bytes is never silent, so a request also has a deadline, which allows for a slow line.
Duration time_to_transfer(uint64_t bytes);
Duration time_allowed(uint64_t bytes);

}  // namespace read
}  // namespace gitkv
