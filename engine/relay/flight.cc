#include "engine/relay/flight.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"

namespace gitkv::relay {

Flight Flight::load(local::Notes& notes, local::ChangeId first) {
  const std::string note = notes.get(local::Outbox::kFlightNote).value_or("");
  std::string_view rest = note;
  const auto number = [&] { return parse_integer<int64_t>(take_until(rest, ' ')).value_or(0); };
  Flight flight{.first = first, .since = wall_time()};
  const bool has_progressed = number() != first;
  const Time since = from_unix_milliseconds(number());
  const auto resends = static_cast<int>(number());
  flight.last_write = {std::string(take_until(rest, ' ')), static_cast<uint64_t>(number())};
  while (!rest.empty()) {
    if (const local::ChangeId end = number(); end >= first) flight.ends.push_back(end);
  }
  if (has_progressed) return flight;
  flight.since = since;
  flight.resends = resends;
  return flight;
}

void Flight::save(local::Notes& notes) const {
  notes.set(local::Outbox::kFlightNote, fmt::format("{} {} {} {} {} {}", first, unix_milliseconds(since), resends,
                                                    last_write.writer, last_write.sequence, fmt::join(ends, " ")));
}

bool Flight::is_overdue(Duration resend_after, bool is_awaited) const {
  const int doublings = is_awaited ? 0 : std::min(resends, 4);
  const Duration waited = wall_time() - since;
  const bool clock_was_set_back = waited < -std::chrono::seconds(1);
  return !ends.empty() && (clock_was_set_back || waited >= resend_after * (1 << doublings));
}

void Flight::restart() {
  ends.clear();
  ++resends;
}

}  // namespace gitkv::relay
