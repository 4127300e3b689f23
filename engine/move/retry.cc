#include "engine/move/retry.h"

#include "engine/base/backoff.h"
#include "engine/net/rate_limit.h"

namespace gitkv::move {

void retry(const Patience& patience, const std::function<void()>& attempt) {
  constexpr int kFailuresMax = 10;
  Backoff backoff(std::chrono::milliseconds(100), std::chrono::seconds(8));
  for (int failures = 0;;) {
    try {
      return attempt();
    } catch (const net::RateLimited& limited) {
      patience.sleep(limited.pause());
      if (patience.exhausted()) throw;
    } catch (const Error& error) {
      if (error.fault() != Fault::unreachable || ++failures == kFailuresMax) throw;
      patience.sleep(backoff.next());
      if (patience.exhausted()) throw;
    }
  }
}

}  // namespace gitkv::move
