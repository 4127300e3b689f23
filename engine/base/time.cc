#include "engine/base/time.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv {

Time from_unix_milliseconds(int64_t count) {
  if (count < 0 || count > unix_milliseconds(Time::max())) throw Error(Fault::damaged, "a time is out of range");
  return Time(std::chrono::milliseconds(count));
}

timespec to_timespec(Time time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  return {seconds.time_since_epoch().count(), (time - seconds).count()};
}

Time to_time(timespec time) {
  constexpr time_t kSecondsMax = std::chrono::floor<std::chrono::seconds>(Duration::max()).count() - 1;
  return Time(std::chrono::seconds(std::clamp(time.tv_sec, -kSecondsMax, kSecondsMax)) + Duration(time.tv_nsec));
}

std::optional<std::chrono::seconds> parse_span(std::string_view text) {
  constexpr std::string_view kUnits = "smhdw";
  constexpr std::array<int64_t, 5> kSeconds{1, 60, 3600, 86400, 604800};
  if (text.empty() || kUnits.find(text.back()) == std::string_view::npos) return std::nullopt;
  const std::optional<uint32_t> count = parse_integer<uint32_t>(text.substr(0, text.size() - 1));
  const std::chrono::seconds span(count.value_or(0) * kSeconds.at(kUnits.find(text.back())));
  return count && span <= std::chrono::years(100) ? span : std::optional<std::chrono::seconds>();
}

std::optional<std::chrono::sys_days> parse_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const auto field = [&](size_t at, size_t size) { return parse_integer<uint16_t>(text.substr(at, size)).value_or(0); };
  const std::chrono::year_month_day date{std::chrono::year(field(0, 4)), std::chrono::month(field(5, 2)),
                                         std::chrono::day(field(8, 2))};
  if (!date.ok() || field(0, 4) < 1970 || field(0, 4) > 2200) return std::nullopt;
  return date;
}

std::string iso_time(Time time) {
  return fmt::format("{:%FT%TZ}", fmt::gmtime(std::chrono::system_clock::to_time_t(time)));
}

}  // namespace gitkv
