#include "mount-tools/command_line.h"

#include <fmt/core.h>
#include <getopt.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/record/uuid.h"

namespace gitkv::tools {
namespace {

const std::vector<Option>& general_options() {
  static const std::vector<Option> options{
      {"store", "STORE|DIR", "the store, or a mount of it; else $GITKV_STORE, the mount you are in, the default store",
       's'},
      {"timeout", "TIME", "how long to wait for the repository (30s)"},
      {"json", nullptr, "print JSON"},
      {"help", nullptr, "show this help", 'h'},
      {"version", nullptr, "show the version"}};
  return options;
}

bool is_option(std::string_view word) {
  return word.size() > 1 && word.starts_with('-') && std::isdigit(static_cast<unsigned char>(word[1])) == 0 &&
         !Uuid::parse(word);
}

const Command& command_named(std::string_view name) {
  const auto found = std::ranges::find(all_commands(), name, &Command::name);
  if (found == all_commands().end())
    throw UsageError("there is no command " + printable(name) + "; see `gitkv --help`");
  return *found;
}

std::string see_help(const Command* command) {
  return fmt::format("see `gitkv {}{}--help`", command != nullptr ? command->name : "", command != nullptr ? " " : "");
}

/// Reads the options in `words[at]`, and returns how many words that took.
size_t read_options(std::vector<std::string>& words, size_t at, CommandLine& line) {
  std::vector<Option> known = general_options();
  if (line.command != nullptr) known.insert(known.end(), line.command->options.begin(), line.command->options.end());
  constexpr int kFirstLongCode = 256;
  std::string letters = "+:";
  std::vector<option> names;
  for (const Option& each : known) {
    const int code = each.letter != 0 ? each.letter : kFirstLongCode + static_cast<int>(names.size());
    names.push_back({each.name, each.value != nullptr ? required_argument : no_argument, nullptr, code});
    if (each.letter != 0) letters.append(1, each.letter).append(each.value != nullptr ? ":" : "");
  }
  names.push_back({});
  std::vector<char*> window{words[at].data(), words[at].data()};
  if (at + 1 < words.size()) window.push_back(words[at + 1].data());

  for (optind = 0; optind < 2;) {
    const int code =
        getopt_long(static_cast<int>(window.size()), window.data(), letters.c_str(), names.data(), nullptr);
    const auto found = std::ranges::find(names, code, &option::val);
    if (found == names.end()) {
      throw UsageError(fmt::format("{} {}; {}", printable(words[at]),
                                   code == ':' ? "needs a value" : "is not an option here", see_help(line.command)));
    }
    line.options.emplace(found->name, optarg != nullptr ? optarg : "");
  }
  return optind - 1;
}

void check_arguments(const CommandLine& line) {
  size_t most = 0;
  size_t least = 0;
  for (std::string_view rest = line.command->arguments; !rest.empty(); ++most) {
    if (!take_until(rest, ' ').starts_with('[')) ++least;
  }
  if (line.arguments.size() >= least && (line.arguments.size() <= most || line.command->arguments.ends_with("...")))
    return;
  throw UsageError(fmt::format("usage: gitkv {}; {}",
                               trim(fmt::format("{} {}", line.command->name, line.command->arguments)),
                               see_help(line.command)));
}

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

CommandLine CommandLine::parse(std::vector<std::string> words) {
  CommandLine line;
  bool options_ended = false;
  for (size_t at = 0; at < words.size(); ++at) {
    if (!options_ended && words[at] == "--") {
      options_ended = true;
    } else if (!options_ended && is_option(words[at])) {
      at += read_options(words, at, line) - 1;
    } else if (line.command != nullptr) {
      line.arguments.push_back(words[at]);
    } else if (words[at] == "help") {
      line.options.emplace("help", "");
    } else {
      line.command = &command_named(words[at]);
    }
  }
  if (line.has("help") || line.has("version")) return line;
  if (line.command == nullptr) throw UsageError("give a command; " + see_help(nullptr));
  check_arguments(line);
  return line;
}

std::optional<std::string> CommandLine::value(const std::string& option) const {
  return has(option) ? std::prev(options.upper_bound(option))->second : std::optional<std::string>();
}

std::optional<std::string> CommandLine::argument(size_t index) const {
  return index < arguments.size() ? arguments[index] : std::optional<std::string>();
}

std::string help_text(const Command* command) {
  std::string text;
  std::vector<std::string_view> examples{"gitkv mount ~/kv && echo hi > ~/kv/greeting", "gitkv get greeting",
                                         "gitkv -s git@example.org:team/config.git put flags/beta true",
                                         "gitkv put --help"};
  if (command == nullptr) {
    text =
        "gitkv: a key-value store in a Git repository, as a filesystem and a command.\n\n"
        "Usage: gitkv [-s STORE|DIR] COMMAND [ARGUMENTS]\n\nCommands:\n";
    for (const Command& each : all_commands())
      text += fmt::format("  {:10} {:23} {}\n", each.name, each.arguments, each.summary);
    text +=
        "\nSTORE is a path, an http(s) or ssh URL, or gh:OWNER/REPO. KEY is a string key or a known UUID.\n"
        "Exit codes: 0 done, 1 no such key or a condition failed, 2 usage, 3 another error, 4 still queued.\n";
  } else {
    text = fmt::format("Usage: gitkv {} {}\n\n{}.\n{}", command->name, command->arguments, command->summary,
                       command->details);
    text += options_text("Options", command->options);
    examples = command->examples;
  }
  text += options_text("General options", general_options()) + "\nExamples:\n";
  for (const std::string_view example : examples) text += fmt::format("  {}\n", example);
  return text;
}

}  // namespace gitkv::tools
