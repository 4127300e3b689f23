#include "mount-tools/command_line.h"

#include <fmt/core.h>
#include <getopt.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/record/uuid.h"

namespace gitkv::tools {
namespace {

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

std::string see_help(const Command* command) { return fmt::format("see `{} --help`", typed_name(command)); }

/// Reads the options in `words[at]`, and returns how many words that took.
size_t read_options(std::vector<std::string>& words, size_t at, CommandLine& line) {
  const std::vector<Option> known = all_options(line.command);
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
  throw UsageError(fmt::format("usage: {}; {}", synopsis(line.command), see_help(line.command)));
}

}  // namespace

CommandLine CommandLine::read(std::vector<std::string> words, const Command* program) {
  CommandLine line{program};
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
  return line;
}

CommandLine CommandLine::parse(std::vector<std::string> words, const Command* program) {
  CommandLine line = read(std::move(words), program);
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

}  // namespace gitkv::tools
