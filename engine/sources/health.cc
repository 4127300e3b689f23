#include "engine/sources/health.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/net/rate_limit.h"

namespace gitkv::sources {
namespace {

using namespace std::chrono_literals;

constexpr int kStrikesAllowed = 2;
constexpr int kUnansweredMax = 32;
constexpr size_t kLatenciesKept = 32;
constexpr std::array kCounts{&SourceHealth::requests, &SourceHealth::wins, &SourceHealth::values,
                             &SourceHealth::failures};

/// No rest is longer than an hour, so one that seems to be dates from before the clock was set back.
bool lasts(Time rest_end) { return wall_time() < rest_end && rest_end <= wall_time() + 1h; }

int64_t take_number(std::string_view& line) { return parse_integer<int64_t>(take_until(line, ' ')).value_or(0); }

}  // namespace

Health::Standing Health::standing() const {
  const std::scoped_lock lock(mutex_);
  if (lasts(rests_.barred_until) || is_out_of_quota()) return Standing::barred;
  return lasts(rests_.poor_until) || unanswered_ >= kUnansweredMax ? Standing::poor : Standing::good;
}

Duration Health::lateness() const {
  const std::scoped_lock lock(mutex_);
  // Twice the upper quartile: slow answers hardly move it, and at most a quarter of the usual ones pass it.
  return latencies_.size() < 4 ? 250ms : std::clamp<Duration>(2 * latency_at(0.75), 20ms, 3s);
}

SourceHealth Health::report() const {
  const std::scoped_lock lock(mutex_);
  SourceHealth report = report_;
  if (!latencies_.empty()) report.latency = latency_at(0.5);
  if (const Time end = std::max(rests_.poor_until, rests_.barred_until); lasts(end)) report.resting_until = end;
  return report;
}

bool Health::attempt(bool is_typical, const std::function<bool()>& request) {
  begin();
  const Instant start = now();
  try {
    const bool had_it = request();
    end(had_it, had_it && is_typical ? now() - start : std::optional<Duration>());
    return had_it;
  } catch (const Error& error) {
    fail(error, now() - start);
    throw;
  }
}

void Health::count_win(uint64_t values) {
  const std::scoped_lock lock(mutex_);
  ++report_.wins;
  report_.values += values;
}

void Health::begin() {
  const std::scoped_lock lock(mutex_);
  if (lasts(rests_.barred_until)) throw Error(Fault::unreachable, report_.last_error.value_or(name() + " is resting"));
  if (is_out_of_quota()) throw Error(Fault::unreachable, name() + " has been asked too often; try again later");
  quota_paid_until_ = std::max(quota_paid_until_, now()) + quota_.interval;
  ++report_.requests;
  ++unanswered_;
}

void Health::end(bool had_it, const std::optional<Duration>& took) {
  const std::scoped_lock lock(mutex_);
  --unanswered_;
  if (!had_it) return strike();
  strikes_ = 0;
  rests_.poor_until = {};
  if (!lasts(rests_.barred_until)) report_.last_error.reset();
  if (took) latencies_.push_back(*took);
  if (latencies_.size() > kLatenciesKept) latencies_.pop_front();
}

void Health::fail(const Error& error, Duration took) {
  const std::scoped_lock lock(mutex_);
  --unanswered_;
  if (error.fault() == Fault::interrupted) return;
  ++report_.failures;
  report_.last_error = error.what();
  strike();
  if (const auto* limited = dynamic_cast<const net::RateLimited*>(&error)) {
    rests_.barred_until = wall_time() + limited->pause();
  } else if (took > 2s && !lasts(rests_.barred_until)) {
    rests_.barred_until = wall_time() + 1s;  // Or the kernel's retry of a read would wait all over again.
  }
}

void Health::strike() {
  if (lasts(rests_.poor_until) || ++strikes_ <= kStrikesAllowed) return;
  rests_.poor_until = wall_time() + 5s * (1 << std::min(strikes_ - kStrikesAllowed - 1, 6));
}

bool Health::is_out_of_quota() const { return quota_paid_until_ > now() + (quota_.burst - 1) * quota_.interval; }

Duration Health::latency_at(double quantile) const {
  std::vector sorted(latencies_.begin(), latencies_.end());
  std::ranges::sort(sorted);
  return sorted[static_cast<size_t>(quantile * static_cast<double>(sorted.size() - 1))];
}

// The note is a line of numbers (the counts, the strikes, the rests' ends, the latencies), and then the last error.

void Health::load(local::Notes& notes) {
  const std::string note = notes.get("source " + name()).value_or("");
  std::string_view rest = note;
  std::string_view line = take_until(rest, '\n');
  const std::scoped_lock lock(mutex_);
  for (const auto count : kCounts) report_.*count = saved_.*count = take_number(line);
  strikes_ = static_cast<int>(take_number(line));
  rests_ = {from_unix_milliseconds(take_number(line)), from_unix_milliseconds(take_number(line))};
  while (!line.empty()) latencies_.emplace_back(std::chrono::microseconds(take_number(line)));
  if (!rest.empty()) report_.last_error = saved_.last_error = rest;
}

void Health::save(local::Notes& notes) {
  Health others(name(), quota_);
  others.load(notes);
  std::string note;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto count : kCounts) note += fmt::format("{} ", others.report_.*count + report_.*count - saved_.*count);
    saved_ = report_;
    if (lasts(others.rests_.barred_until) && others.rests_.barred_until > rests_.barred_until) {
      rests_.barred_until = others.rests_.barred_until;
      report_.last_error = others.report_.last_error;
    }
    note +=
        fmt::format("{} {} {}", strikes_, unix_milliseconds(rests_.poor_until), unix_milliseconds(rests_.barred_until));
    for (const Duration latency : latencies_) note += fmt::format(" {}", latency / 1us);
    note += "\n" + report_.last_error.value_or("");
  }
  notes.set("source " + name(), note);
}

bool Health::is_saved() const {
  const std::scoped_lock lock(mutex_);
  return report_.values == saved_.values && report_.failures == saved_.failures &&
         report_.last_error == saved_.last_error;
}

}  // namespace gitkv::sources
