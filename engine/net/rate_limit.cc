#include "engine/net/rate_limit.h"

#include <fmt/core.h>

#include <algorithm>

namespace gitkv::net {
namespace {

using namespace std::chrono_literals;

bool is_spent(const Response& response) { return response.header("x-ratelimit-remaining") == "0"; }

std::chrono::seconds pause_asked(const Response& response) {
  std::optional<Time> until = response.time("retry-after");
  if (const auto reset = parse_integer<uint32_t>(response.header("x-ratelimit-reset"));
      !until && reset && is_spent(response))
    until = to_time({*reset, 0});
  Duration pause = 1min;
  if (const auto seconds = parse_integer<uint32_t>(response.header("retry-after"))) {
    pause = std::chrono::seconds(*seconds);
  } else if (until) {
    pause = *until - response.time("date").value_or(wall_time());  // Both by the server's clock.
  }
  return std::chrono::ceil<std::chrono::seconds>(std::clamp<Duration>(pause, 1s, 1h));
}

}  // namespace

RateLimited::RateLimited(const Response& response, std::string_view server)
    : Error(Fault::unreachable, fmt::format("{} has had too many requests (HTTP {}); try again in {} s", server,
                                            response.status, pause_asked(response).count())),
      pause_(pause_asked(response)) {}

void check_rate_limit(const Response& response, std::string_view server) {
  const bool asks_for_pause = !response.header("retry-after").empty();
  if (response.status == 429 || (response.status == 503 && asks_for_pause) ||
      (response.status == 403 && (asks_for_pause || is_spent(response) || contains(response.body, "rate limit")))) {
    throw RateLimited(response, server);
  }
}

}  // namespace gitkv::net
