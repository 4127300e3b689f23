#include <fmt/core.h>

#include "mount-tools/manual.h"

namespace gitkv::tools {
namespace {

std::string options_text(std::string_view title, const std::vector<Option>& options) {
  std::string text = options.empty() ? "" : fmt::format("\n{}:\n", title);
  for (const Option& each : options) {
    const std::string letter = each.letter != 0 ? fmt::format("-{},", each.letter) : "";
    const std::string name = fmt::format("{} {}", each.name, each.value != nullptr ? each.value : "");
    text += fmt::format("  {:3} --{:17} {}\n", letter, name, each.help);
  }
  return text;
}

}  // namespace

std::string help_text(const Command* command) {
  const Command& described = command != nullptr ? *command : overview();
  std::string text = fmt::format("Usage: {}\n\n{}.\n", synopsis(command), described.summary);
  if (command == nullptr) {
    text += "\nCommands:\n";
    for (const Command& each : all_commands())
      text += fmt::format("  {:10} {:23} {}\n", each.name, each.arguments, each.summary);
    text += "\n";
  }
  text += described.details;
  text += options_text("Options", described.options) + options_text("General options", general_options(command));
  text += "\nExamples:\n";
  for (const std::string_view example : described.examples) text += fmt::format("  {}\n", example);
  return text;
}

}  // namespace gitkv::tools
