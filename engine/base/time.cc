#include "engine/base/time.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "engine/base/error.h"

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

std::string iso_time(Time time) {
  return fmt::format("{:%FT%TZ}", fmt::gmtime(std::chrono::system_clock::to_time_t(time)));
}

}  // namespace gitkv
