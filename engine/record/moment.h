#pragma once

#include <string_view>
#include <variant>

#include "engine/record/entry.h"

namespace gitkv {

/// A point in the past, as a user names it.
using When = std::variant<Revision, Time>;

/// `r12`; Unix seconds; an ISO 8601 date or time, local unless it has a zone; or `-2h`, counted back from `present`.
/// A time given to the second includes all of that second. Throws Fault::invalid.
When parse_when(std::string_view text, Time present);

/// What the store was at such a point.
struct Moment {
  Revision revision;
  /// Records whose last day is before it had expired.
  ExpiryDay day;
};

/// How long superseded versions are kept: the setting `history`.
struct Retention {
  /// `forever`, `off`, or a span such as `30d`. Throws Fault::invalid.
  static Retention parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  /// Nothing for ever.
  std::optional<std::chrono::days> span;
};

}  // namespace gitkv
