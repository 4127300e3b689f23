#include "engine/record/expiry.h"

#include <fmt/core.h>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv {

using namespace std::chrono_literals;
using std::chrono::days;
using std::chrono::seconds;

seconds parse_ttl(std::string_view text) {
  const std::string word = lowercase(trim(text));
  if (word == "never") return 0s;
  const auto bad = [&](const char* why) {
    return Error(Fault::invalid, fmt::format("the ttl \"{}\" {}", one_line(text), why));
  };
  const std::optional<uint32_t> bare = parse_integer<uint32_t>(word);
  // More is probably meant as seconds.
  if (bare > 365U) throw bad("needs a unit: a bare number is days, up to 365");
  const std::optional<seconds> ttl = bare ? days(*bare) : parse_span(word);
  if (!ttl) throw bad("should be like 7d, 2w, 48h or never");
  if (*ttl != 0s && *ttl < days(1)) throw bad("is under a day; records expire by UTC days");
  return *ttl;
}

std::string ttl_text(seconds ttl) {
  if (ttl == 0s) return "never";
  if (ttl % days(1) == 0s) return fmt::format("{}d", ttl / days(1));
  return ttl % 1h == 0s ? fmt::format("{}h", ttl / 1h) : fmt::format("{}s", ttl.count());
}

ExpiryDay parse_day(std::string_view text) {
  const std::optional<std::chrono::sys_days> day = parse_date(trim(text));
  if (!day) throw Error(Fault::invalid, "\"" + one_line(text) + "\" is not a date like 2027-03-01, from 1970 to 2200");
  return {day->time_since_epoch().count()};
}

std::string day_text(ExpiryDay day) {
  const std::chrono::year_month_day date{std::chrono::sys_days(days(day.number))};
  return fmt::format("{:04}-{:02}-{:02}", int(date.year()), unsigned(date.month()), unsigned(date.day()));
}

void set_ttl(Change& change, seconds ttl, Time time) {
  // In a directory, zero overrides the default of those above it.
  const bool is_directory = change.key.space() == Key::Space::directory;
  change.ttl.emplace(is_directory || ttl != 0s ? ttl : std::optional<seconds>());
  change.expires.emplace(is_directory || ttl == 0s ? std::optional<ExpiryDay>() : ExpiryDay::of(time + ttl));
}

void set_last_day(Change& change, std::optional<ExpiryDay> day, Time time) {
  if (day && change.key.space() == Key::Space::directory) {
    throw Error(Fault::invalid, "a directory doesn't expire; give it a ttl, as the default for new files");
  }
  if (day && *day < ExpiryDay::of(time)) throw Error(Fault::invalid, day_text(*day) + " has passed");
  change.ttl.emplace();
  change.expires.emplace(day);
}

void keep_expiry_of(const Entry& replaced, Change& change, Time time) {
  change.ttl.emplace(replaced.ttl);
  change.expires.emplace(replaced.ttl ? ExpiryDay::of(time + *replaced.ttl) : replaced.expires);
}

void restore_expiry(Change& change, const std::optional<std::string>& ttl, const std::optional<std::string>& expires,
                    Time time) {
  if (ttl) set_ttl(change, parse_ttl(*ttl), time);
  if (!expires) return;
  if (!ttl) set_last_day(change, parse_day(*expires), Time());
  if (change.key.space() == Key::Space::record) change.expires.emplace(parse_day(*expires));
}

}  // namespace gitkv
