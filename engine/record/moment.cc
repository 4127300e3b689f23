#include "engine/record/moment.h"

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv {
namespace {

using namespace std::chrono_literals;

/// Takes off the end of `clock` what follows its seconds: a fraction, which it returns in milliseconds.
std::optional<std::chrono::milliseconds> take_fraction(std::string_view& clock) {
  const size_t point = clock.find_first_of(".,");
  if (point == std::string_view::npos) return 999ms;
  const std::string digits(clock.substr(point + 1));
  clock = clock.substr(0, point);
  if (!parse_integer<uint64_t>(digits)) return std::nullopt;
  return std::chrono::milliseconds(std::stoi((digits + "00").substr(0, 3)));
}

std::optional<Time> parse_unix_time(std::string_view text) {
  const auto fraction = take_fraction(text);
  const std::optional<uint32_t> seconds = parse_integer<uint32_t>(text);
  // Fewer digits are more likely a revision, a year or a date than a time in the early 1970s.
  if (!fraction || !seconds || (text.size() < 9 && *seconds != 0)) return std::nullopt;
  return Time(std::chrono::seconds(*seconds) + *fraction);
}

std::optional<Time> parse_iso_time(std::string_view text) {
  constexpr size_t kDateSize = 10;
  const std::optional<std::chrono::sys_days> date = parse_date(text.substr(0, kDateSize));
  if (!date || (text.size() > kDateSize && !contains("Tt ", text.substr(kDateSize, 1)))) return std::nullopt;
  std::string_view clock = text.size() > kDateSize ? text.substr(kDateSize + 1) : "00:00";
  const std::string zone(clock.substr(std::min(clock.size(), clock.find_first_of("Zz+-"))));
  clock = trim(clock.substr(0, clock.size() - zone.size()));
  const auto fraction = take_fraction(clock);

  std::tm parts{};
  const time_t midnight = std::chrono::system_clock::to_time_t(*date);
  gmtime_r(&midnight, &parts);
  const auto reads_whole = [&](const std::string& input, const char* format) {
    const char* end = strptime(input.c_str(), format, &parts);
    return end != nullptr && *end == '\0';
  };
  if (!fraction || !reads_whole(std::string(clock), clock.size() > 5 ? "%H:%M:%S" : "%H:%M")) return std::nullopt;
  if (!zone.empty() && zone != "z" && !reads_whole(zone, "%z")) return std::nullopt;
  const long offset = parts.tm_gmtoff;
  parts.tm_isdst = -1;
  return Time(std::chrono::seconds(zone.empty() ? mktime(&parts) : timegm(&parts) - offset) + *fraction);
}

}  // namespace

When parse_when(std::string_view text, Time present) {
  text = trim(text);
  if (const auto number = text.starts_with('r') ? parse_integer<uint64_t>(text.substr(1)) : std::nullopt) {
    return Revision{*number};
  }
  if (const auto span = text.starts_with('-') ? parse_span(text.substr(1)) : std::nullopt) return present - *span;
  if (const std::optional<Time> time = parse_unix_time(text)) return *time;
  if (const std::optional<Time> time = parse_iso_time(text)) return *time;
  throw Error(Fault::invalid, "\"" + one_line(text) + "\" is not a time; give r12 for a revision, Unix seconds, " +
                                  "2027-03-01, 2027-03-01T12:00:00Z, or -2h");
}

Retention Retention::parse(std::string_view text) {
  const std::string word = lowercase(trim(text));
  if (word == "forever") return {};
  if (word == "off") return {std::chrono::days(0)};
  const std::optional<std::chrono::seconds> span = parse_span(parse_integer<uint32_t>(word) ? word + "d" : word);
  // Zero could be meant as "no limit".
  if (!span || *span == 0s || *span % std::chrono::days(1) != 0s) {
    throw Error(Fault::invalid, "history is forever, off, or whole days such as 30d; not \"" + one_line(text) + "\"");
  }
  return {std::chrono::floor<std::chrono::days>(*span)};
}

std::string Retention::text() const {
  if (!span) return "forever";
  return span->count() == 0 ? "off" : std::to_string(span->count()) + "d";
}

}  // namespace gitkv
