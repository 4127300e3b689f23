#include "mount-tools/expectation.h"

namespace gitkv::tools {
namespace {

void run_incr(Invocation& invocation) {
  const std::optional<int64_t> step = parse_signed(invocation.line.argument(1).value_or("1"));
  if (!step) throw UsageError("N must be a whole number, not \"" + one_line(invocation.line.arguments[1]) + "\"");
  rewrite_text(invocation, [&](std::optional<std::string_view> text) { return incremented(text, *step); });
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
