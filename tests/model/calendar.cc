#include "tests/model/calendar.h"

#include <array>
#include <ctime>

#include "tests/model/posix.h"
#include "tests/model/trial.h"

namespace model {
namespace {

using namespace std::chrono;

constexpr hours kNoon{12};
/// A leap day is near.
constexpr Day kFirstDay = 2032y / February / 25;

Path faketime_library() {
  for (const auto& entry : std::filesystem::directory_iterator("/usr/lib")) {
    const Path library = entry.path() / "faketime/libfaketimeMT.so.1";
    if (std::error_code ignored; exists(library, ignored)) return library;
  }
  throw std::runtime_error("libfaketime is not installed");
}

}  // namespace

std::string date_of(Day day) {
  const time_t time = system_clock::to_time_t(day);
  tm fields{};
  std::array<char, 16> text{};
  return {text.data(), strftime(text.data(), text.size(), "%F", gmtime_r(&time, &fields))};
}

Calendar::Calendar() {
  setenv("LD_PRELOAD", faketime_library().c_str(), 1);
  setenv("FAKETIME_DONT_FAKE_MONOTONIC", "1", 1);
  turn_to(kFirstDay);
}

Day Calendar::day_after(hours ttl) const { return floor<days>(today_ + kNoon + ttl); }

void Calendar::turn_to(Day day) {
  note("the date is " + date_of(day));
  today_ = day;
  const seconds offset = day + kNoon - floor<seconds>(system_clock::now());
  setenv("FAKETIME", ((offset < 0s ? "" : "+") + std::to_string(offset.count())).c_str(), 1);
}

}  // namespace model
