#include "mount-tools/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/base/text.h"
#include "mount-tools/command_line.h"

namespace gitkv::tools {
namespace {

UsageError bad_value(std::string_view text, std::string_view option, std::string_view wanted) {
  return UsageError{fmt::format("{} wants {}, not \"{}\"", option, wanted, one_line(text))};
}

/// A number that isn't negative, times the factor of the unit that follows it, in either case.
std::optional<double> parse_quantity(std::string_view text, const std::map<std::string, double>& factors) {
  constexpr double kMost = 1e18;
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  const std::string unit = lowercase(trim({end, text.end()}));
  if (error != std::errc() || !factors.contains(unit) || !std::isfinite(number) || number < 0) return std::nullopt;
  return std::min(number * factors.at(unit), kMost);
}

}  // namespace

Duration parse_duration(std::string_view text, std::string_view option) {
  const auto nanoseconds =
      parse_quantity(text, {{"ms", 1e6}, {"", 1e9}, {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}});
  if (!nanoseconds) throw bad_value(text, option, "a time such as 500ms, 10s or 2m");
  return Duration(static_cast<int64_t>(*nanoseconds));
}

uint64_t parse_size(std::string_view text, std::string_view option) {
  std::map<std::string, double> factors{{"", 1}, {"b", 1}};
  double factor = 1;
  for (const std::string letter : {"k", "m", "g", "t"})
    factors[letter] = factors[letter + "b"] = factors[letter + "ib"] = factor *= 1024;
  const std::optional<double> bytes = parse_quantity(text, factors);
  if (!bytes) throw bad_value(text, option, "a size such as 512K, 64M or 2G");
  return static_cast<uint64_t>(*bytes);
}

uint64_t parse_revision(std::string_view text, std::string_view option) {
  const std::optional<uint64_t> number = parse_integer<uint64_t>(text.substr(text.starts_with('r') ? 1 : 0));
  if (!number) throw bad_value(text, option, "a revision's number");
  return *number;
}

}  // namespace gitkv::tools
