#include <fmt/format.h>

#include "engine/settings.h"
#include "mount-tools/invocation.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

/// Settings that fail their check can still be seen, and put right.
Store& store_as_it_is(Invocation& invocation) {
  try {
    return invocation.store();
  } catch (const Error& error) {
    if (error.fault() != Fault::damaged || !invocation.local_store().is_known()) throw;
    warn(error.what());
    return invocation.local_store();
  }
}

void run_config(Invocation& invocation) {
  const std::string first = invocation.line.argument(0).value_or("");
  std::string_view rest = first;
  std::vector<Setting> shown = Setting::all();
  if (!first.empty()) shown = {as_usage([&] { return Setting::named(take_until(rest, '=')); })};
  std::optional<std::string> value = contains(first, "=") ? std::string(rest) : invocation.line.argument(1);
  if (value) value = as_usage([&] { return shown.front().normalize(*value); });

  Store& store = store_as_it_is(invocation);
  if (value)
    store.configure(
        shown.front().name, *value,
        shown.front().name == std::string_view("layout") ? invocation.patience_if_asked() : invocation.patience());
  JsonLine json;
  for (const Setting& setting : shown) {
    const std::string text = store.setting(setting.name);
    json.text(setting.name, text);
    if (!invocation.wants_json() && !value)
      print((first.empty() ? setting.name + std::string(" ") : "") + printable(text) + "\n");
  }
  if (invocation.wants_json()) json.print();
}

std::string describe_settings() {
  std::string text = "They are kept in the repository, and hold for every machine.\n\n";
  for (const Setting& setting : Setting::all()) {
    text += fmt::format("  {:26} {} ({})\n", fmt::format("{} {}", setting.name, setting.values), setting.summary,
                        setting.initial);
  }
  return text;
}

}  // namespace

Command config_command() {
  static const std::string details = describe_settings();
  return {"config",
          "[NAME] [VALUE]",
          "Show or change the store's settings",
          details,
          {},
          {"gitkv config", "gitkv config history 30d"},
          run_config};
}

}  // namespace gitkv::tools
