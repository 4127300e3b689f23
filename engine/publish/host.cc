#include "engine/publish/host.h"

#include <algorithm>
#include <utility>

namespace gitkv::publish {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kPaidNote = "pushes paid until";
/// This many pushes may come at once after a quiet spell.
constexpr int kBurst = 6;

}  // namespace

HostLimits HostLimits::of(const Address& address) {
  // GitHub advises six pushes a minute, and has failed pushes of a hundred refs.
  if (address.is_github()) return {90, 10s, 10s};
  return {address.scheme == Address::Scheme::local ? size_t{4000} : size_t{1000}, 0s, 1s};
}

Time Pacer::paid_until(Time time) {
  // The upper bound matters when the clock has been set back.
  return std::clamp(from_unix_milliseconds(notes_.number(kPaidNote)), time, time + kBurst * interval_);
}

Duration Pacer::delay(Time time) { return std::max<Duration>(0s, paid_until(time) - time - (kBurst - 1) * interval_); }

void Pacer::count_push(Time time) {
  if (interval_ > 0s) notes_.set_number(kPaidNote, unix_milliseconds(paid_until(time) + interval_));
}

void BatchSizer::accepted(size_t changes) {
  if (changes * 2 <= size_) return;  // It says nothing about a full batch.
  if (std::exchange(just_grew_, false)) successes_to_grow_ = 1;
  if (++successes_ < successes_to_grow_ || size_ == most_) return;
  size_ = std::min(most_, size_ * 2);
  successes_ = 0;
  just_grew_ = true;
}

void BatchSizer::refused(size_t changes) {
  constexpr size_t kReluctanceMax = 64;
  if (std::exchange(just_grew_, false)) successes_to_grow_ = std::min(successes_to_grow_ * 2, kReluctanceMax);
  size_ = std::max<size_t>(1, std::min(size_, changes) / 2);
  successes_ = 0;
}

}  // namespace gitkv::publish
