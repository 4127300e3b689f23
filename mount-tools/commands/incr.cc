#include <fmt/core.h>

#include "mount-tools/expectation.h"

namespace gitkv::tools {
namespace {

std::optional<int64_t> parse_signed(std::string_view text) {
  return parse_integer<int64_t>(text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text);
}

void run_incr(Invocation& invocation) {
  const std::optional<int64_t> step = parse_signed(invocation.line.argument(1).value_or("1"));
  if (!step) throw UsageError("N must be a whole number, not \"" + one_line(invocation.line.arguments[1]) + "\"");
  rewrite_text(invocation, [&](std::optional<std::string_view> text) {
    const std::optional<int64_t> number = parse_signed(text.value_or("0"));
    if (!number)
      throw Error(Fault::invalid, fmt::format("the value \"{}\" is not a whole number of 64 bits", one_line(*text)));
    int64_t sum = 0;
    if (__builtin_add_overflow(*number, *step, &sum))
      throw Error(Fault::invalid, fmt::format("{} plus {} doesn't fit in 64 bits", *number, *step));
    return std::to_string(sum);
  });
}

}  // namespace

Command incr_command() {
  return {"incr",
          "KEY [N]",
          "Add to a counter, and print it",
          "N is 1 unless given, and an absent key counts as 0. No increment is lost, however many machines race.\n",
          {kJsonKeyOption},
          {"gitkv incr builds", "gitkv incr stock/apples -3"},
          run_incr};
}

}  // namespace gitkv::tools
