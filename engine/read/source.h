#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/base/patience.h"
#include "engine/record/entry.h"

namespace gitkv {
namespace git {
class Remote;
}
namespace local {
class ValueCache;
}

namespace read {

using Delivery = std::function<void(const Value&, std::string bytes)>;

/// Somewhere that values' bytes can come from. Safe for many threads.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  /// Whether it is on this machine, so that what it delivers need not be cached.
  [[nodiscard]] virtual bool is_local() const { return false; }
  /// Delivers those of `wanted` that it has. It is trusted for nothing: the caller checks the bytes, and one that is
  /// left out may still exist.
  virtual void fetch(const std::vector<Value>& wanted, const Delivery& deliver, const Patience& patience) = 0;
};

std::unique_ptr<Source> cache_source(local::ValueCache& cache);
std::unique_ptr<Source> git_source(git::Remote& remote);

}  // namespace read
}  // namespace gitkv
