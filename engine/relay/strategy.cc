#include "engine/relay/strategy.h"

#include <algorithm>
#include <array>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/base/time.h"

namespace gitkv::relay {
namespace {

constexpr std::array<std::string_view, 4> kNames{"direct", "workflow", "redis", "webhook"};

}  // namespace

Strategy parse_strategy(std::string_view text) {
  const auto* name = std::ranges::find(kNames, lowercase(trim(text)));
  // What it was isn't repeated: it may be a URL with its password.
  if (name == kNames.end()) throw Error(Fault::invalid, "publish wants direct, workflow, redis or webhook");
  return static_cast<Strategy>(name - kNames.begin());
}

std::optional<std::chrono::seconds> parse_resend_after(std::string_view text) {
  if (lowercase(trim(text)) == "auto") return std::nullopt;
  const std::optional<std::chrono::seconds> span = parse_span(trim(text));
  if (!span || span->count() == 0 || *span > std::chrono::hours(1))
    throw Error(Fault::invalid, "resend_after wants auto, or a time from 1s to 1h such as 30s or 5m");
  return span;
}

std::string normalize_strategy(std::string_view text) { return std::string(strategy_name(parse_strategy(text))); }

std::string normalize_resend_after(std::string_view text) {
  const std::optional<std::chrono::seconds> span = parse_resend_after(text);
  return span ? std::to_string(span->count()) + "s" : "auto";
}

std::string_view strategy_name(Strategy strategy) { return kNames.at(static_cast<size_t>(strategy)); }

}  // namespace gitkv::relay
