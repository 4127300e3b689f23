#pragma once

#include <mutex>
#include <optional>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/read/source.h"
#include "engine/status.h"

namespace gitkv::read {

/// Gets values from the first source that has the right bytes, and caches what had to be fetched.
class ValueReader {
 public:
  /// `sources` are in order of preference.
  ValueReader(local::ValueCache& cache, std::vector<std::unique_ptr<Source>> sources);

  /// Never returns other bytes than `value` names: it throws the last source's failure instead, in bounded time.
  Bytes read(const Value& value, const Patience& patience);
  /// Brings those of `values` that aren't cached into the cache, in few requests.
  void prefetch(const std::vector<Value>& values, const Patience& patience);

  [[nodiscard]] std::vector<SourceHealth> health() const;
  /// Why no source had a value, if that was in the last minute and none has been fetched since.
  [[nodiscard]] std::optional<std::string> recent_failure() const;
  void forget_failure();

 private:
  struct Ranked {
    std::unique_ptr<Source> source;
    SourceHealth health;
    /// After a slow failure it is left alone for a moment, or the kernel's retry of a read would wait all over again.
    Instant resting_until;
    std::optional<Error> failure;
  };
  using Found = std::vector<std::pair<Value, Bytes>>;

  Found fetch(std::vector<Value> wanted, const Patience& patience);
  Found ask(Ranked& ranked, const std::vector<Value>& wanted, const Patience& patience);
  void remember(const Found& found);

  local::ValueCache& cache_;
  mutable std::mutex mutex_;  ///< For what follows, but for the sources themselves.
  std::vector<Ranked> sources_;
  std::string failure_;
  Instant failure_stands_until_;
};

}  // namespace gitkv::read
