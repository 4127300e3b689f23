#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "engine/base/error.h"
#include "engine/base/patience.h"
#include "engine/base/text.h"
#include "engine/status.h"

namespace gitkv {
namespace local {
struct State;
}
namespace sources {
class Roster;
}

namespace read {

/// Gets values from the cache, or else from the first source to give the right bytes, and caches what had to be
/// fetched.
class ValueReader {
 public:
  ValueReader(local::State& state, sources::Roster& roster, bool is_local)
      : state_(state), roster_(roster), is_local_(is_local) {}

  /// Never returns other bytes than the entry's value names: it throws a source's failure instead, in bounded time.
  Bytes read(const Entry& entry, const Patience& patience);
  /// The same, from the sources that go by a blob's id.
  Bytes read(const Value& value, const Patience& patience);
  /// Brings those of `values` that aren't cached into the cache, in few requests: by git, or failing that GraphQL.
  void prefetch(const std::vector<Value>& values, const Patience& patience);

  /// Whether reading it leaves it out of the cache: a large value comes from a local repository about as quickly.
  [[nodiscard]] bool stays_in_repository(const Value& value) const;

  /// The cache's, then the sources' in order of preference.
  [[nodiscard]] std::vector<SourceHealth> health() const;
  /// Why no source had a value, if that was in the last minute and none has been fetched since.
  [[nodiscard]] std::optional<std::string> recent_failure() const;
  void forget_failure();

 private:
  using Found = std::vector<std::pair<Value, Bytes>>;

  /// `entry` may be null.
  Bytes read(const Value& value, const Entry* entry, const Patience& patience);
  Bytes race(const Value& value, const Entry* entry, const Patience& patience);
  void remember(const Found& found);
  [[noreturn]] void give_up(const Value& value, const std::optional<Error>& failure);

  local::State& state_;
  sources::Roster& roster_;
  bool is_local_;
  std::atomic<uint64_t> cache_hits_ = 0;
  mutable std::mutex mutex_;  ///< For what follows.
  std::string failure_;
  Instant failure_stands_until_;
};

}  // namespace read
}  // namespace gitkv
