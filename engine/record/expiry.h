#pragma once

#include <string>
#include <string_view>

#include "engine/record/change.h"

namespace gitkv {

/// `7d`, `2w`, `48h`, or a bare number of days up to 365. `0` and `never` give zero. Throws Fault::invalid, as for
/// anything under a day.
std::chrono::seconds parse_ttl(std::string_view text);
std::string ttl_text(std::chrono::seconds ttl);

/// As 2027-03-01. Throws Fault::invalid.
ExpiryDay parse_day(std::string_view text);
std::string day_text(ExpiryDay day);

/// Makes the change start a time to live at `time`; zero persists the record. On a directory it is the default for
/// new files beneath it.
void set_ttl(Change& change, std::chrono::seconds ttl, Time time);
/// Makes the change fix the last day, which must not have passed; nothing persists the record.
void set_last_day(Change& change, std::optional<ExpiryDay> day, Time time);
/// Makes a change that replaces a record's value keep that record's expiry, as an overwrite would.
void keep_expiry_of(const Entry& replaced, Change& change, Time time);

/// Gives a change the settings that another store's entry had, as `property_of` wrote them. A day that has passed is no
/// error here: the record has then expired in both.
void restore_expiry(Change& change, const std::optional<std::string>& ttl, const std::optional<std::string>& expires,
                    Time time);
}  // namespace gitkv
