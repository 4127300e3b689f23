#include "engine/relay/notices.h"

#include <algorithm>

#include "engine/base/error.h"

namespace gitkv::relay {
namespace {

using namespace std::chrono_literals;

/// A Redis that hangs delays a push or a poll by this much, and is then left alone for a while.
constexpr Duration kWaitMax = 2s;
constexpr Duration kRestAfterFailure = 30s;

std::string topic_name(const log::Head& head) { return "gitkv:" + head.store + ":revisions"; }

}  // namespace

void Announcer::announce(const log::Head& head) {
  const std::scoped_lock lock(mutex_);
  if (!RedisAddress::is_set() || now() < resting_until_) return;
  try {
    if (!redis_) redis_.emplace(RedisAddress::from_environment());
    redis_->call({{"PUBLISH", topic_name(head), std::to_string(head.revision.number)}}, Patience(kWaitMax));
  } catch (const Error&) {
    resting_until_ = now() + kRestAfterFailure;
  }
}

void NoticeListener::rest(Duration wait, const Patience& patience) {
  const Instant end = now() + wait;
  try {
    if (!subscription_ && RedisAddress::is_set()) {
      if (const auto position = index_.position())
        subscription_.emplace(RedisAddress::from_environment(), topic_name(position->head));
    }
    while (subscription_ && now() >= resting_until_ && now() < end) {
      if (subscription_->await(std::min<Duration>(end - now(), kWaitMax / 4), patience.within(kWaitMax))) return;
    }
  } catch (const Error&) {
    resting_until_ = now() + kRestAfterFailure;
  }
  patience.sleep(end - now());
}

}  // namespace gitkv::relay
