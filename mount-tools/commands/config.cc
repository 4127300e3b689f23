#include "mount-tools/invocation.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

void run(Invocation& invocation) {
  const std::string first = invocation.line.argument(0).value_or("history");
  std::string_view rest = first;
  const std::string_view name = take_until(rest, '=');
  if (name != "history") throw UsageError("there is no setting " + one_line(name) + "; the only one is history");
  const std::optional<std::string> value = contains(first, "=") ? std::string(rest) : invocation.line.argument(1);
  Store& store = invocation.store();
  if (value) store.set_retention(as_usage([&] { return Retention::parse(*value); }), invocation.patience());
  if (invocation.wants_json()) return JsonLine().text(name, store.retention().text()).print();
  if (!value) print((invocation.line.arguments.empty() ? "history " : "") + store.retention().text() + "\n");
}

}  // namespace

Command config_command() {
  return {"config",
          "[NAME] [VALUE]",
          "Show or change the store's settings",
          "They are kept in the repository, and hold for every machine.\n\n"
          "  history forever|30d|off    how long `gitkv gc` keeps superseded versions (forever)\n",
          {},
          {"gitkv config", "gitkv config history 30d"},
          run};
}

}  // namespace gitkv::tools
