#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace gitkv::relay {

/// How a writer's writes reach the repository.
enum class Strategy { direct, workflow, redis, webhook };

/// These throw Fault::invalid.
Strategy parse_strategy(std::string_view text);
/// Nothing for `auto`.
std::optional<std::chrono::seconds> parse_resend_after(std::string_view text);
std::string normalize_strategy(std::string_view text);
std::string normalize_resend_after(std::string_view text);

std::string_view strategy_name(Strategy strategy);

/// A setting only names the strategy. Where a relay is, and its secret, come from the writer's environment.
constexpr const char* kPublishSetting = "publish";
/// How long a writer waits for a receipt before it sends a write again; `auto` goes by the strategy.
constexpr const char* kResendSetting = "resend_after";

}  // namespace gitkv::relay
