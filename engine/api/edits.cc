#include "engine/api/edits.h"

#include <fmt/core.h>

#include "engine/base/error.h"

namespace gitkv {

Edit put_over(const std::optional<Entry>& current, const Key& key, std::string_view value) {
  if (key.space() != Key::Space::record) throw Error(Fault::not_permitted, "a conflict's loser can't be changed");
  Edit edit = Edit::put(key, value);
  if (current && current->kind != Kind::file) edit.change.action = Change::Action::replace;
  return edit;
}

std::optional<int64_t> parse_signed(std::string_view text) {
  return parse_integer<int64_t>(text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text);
}

std::string incremented(std::optional<std::string_view> counter, int64_t step) {
  const std::optional<int64_t> number = parse_signed(counter.value_or("0"));
  if (!number)
    throw Error(Fault::invalid, fmt::format("the value \"{}\" is not a whole number of 64 bits", one_line(*counter)));
  int64_t sum = 0;
  if (__builtin_add_overflow(*number, step, &sum))
    throw Error(Fault::invalid, fmt::format("{} plus {} doesn't fit in 64 bits", *number, step));
  return std::to_string(sum);
}

}  // namespace gitkv
