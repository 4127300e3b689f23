#pragma once

#include <chrono>
#include <string>

namespace model {

using Day = std::chrono::sys_days;

/// As in `2030-02-25`.
std::string date_of(Day day);

/// Sets the clock of every process that starts from now on, through libfaketime. Each day is entered at noon UTC, so
/// that the real time of day decides nothing.
class Calendar {
 public:
  Calendar();

  [[nodiscard]] Day today() const { return today_; }
  /// The last day of a record that is given `ttl` now.
  [[nodiscard]] Day day_after(std::chrono::hours ttl) const;
  /// Processes that are running keep the clock they had.
  void turn_to(Day day);

 private:
  Day today_;
};

}  // namespace model
