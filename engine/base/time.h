#pragma once

#include <chrono>
#include <ctime>
#include <optional>
#include <string>

namespace gitkv {

using Duration = std::chrono::nanoseconds;
/// Wall-clock time: what is stored and shown.
using Time = std::chrono::sys_time<Duration>;
/// Monotonic time: what deadlines are measured in.
using Instant = std::chrono::steady_clock::time_point;

inline Time wall_time() { return std::chrono::system_clock::now(); }
inline Instant now() { return std::chrono::steady_clock::now(); }

inline int64_t unix_milliseconds(Time time) {
  return std::chrono::floor<std::chrono::milliseconds>(time).time_since_epoch().count();
}
/// Throws Fault::damaged for a count that Time can't hold.
Time from_unix_milliseconds(int64_t count);

timespec to_timespec(Time time);
/// A time that Time can't hold, past the year 2262, becomes the nearest that it can.
Time to_time(timespec time);

/// A whole number and a unit (s, m, h, d or w), of at most a hundred years.
std::optional<std::chrono::seconds> parse_span(std::string_view text);
/// As 2027-03-01, from 1970 to 2200.
std::optional<std::chrono::sys_days> parse_date(std::string_view text);

/// As 2027-03-01T12:00:00Z.
std::string iso_time(Time time);

}  // namespace gitkv
