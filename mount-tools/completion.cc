#include "mount-tools/completion.h"

#include <algorithm>
#include <map>

#include "mount-tools/invocation.h"

namespace gitkv::tools {
namespace {

/// Each word, with what it does.
using Candidates = std::map<std::string, std::string_view>;

std::string answer(std::string_view kind, const Candidates& candidates, std::string_view typed) {
  std::string text = std::string(kind) + "\n";
  for (const auto& [word, help] : candidates) {
    if (word.starts_with(typed)) text.append(word).append(help.empty() ? "" : "\t").append(help).append("\n");
  }
  return text;
}

/// The settings that a command's details list, each put after `lead`: `ro`, `max_age=`, `names=uuid`, `names=keys`.
Candidates settings_of(const Command& command, const std::string& lead) {
  Candidates settings;
  for (std::string_view details = command.details; !details.empty();) {
    std::string_view line = take_until(details, '\n');
    if (!line.starts_with(' ')) continue;
    line = trim(line);
    std::string_view values = take_until(line, ' ');
    const std::string name = lead + std::string(take_until(values, '='));
    if (!contains(values, "|")) settings[values.empty() ? name : name + "="] = trim(line);
    for (const bool is_choice = contains(values, "|"); is_choice && !values.empty();)
      settings[name + "=" + std::string(take_until(values, '|'))] = trim(line);
  }
  return settings;
}

/// The keys that start with `typed`, each as far as its next slash.
Candidates keys_from(const CommandLine& line, std::string_view typed) {
  Invocation invocation(line);
  Candidates keys;
  invocation.local_store().present().scan(typed, [&](const Record& record) {
    const std::optional<std::string> key = record.key.string();
    if (!key || key->empty() || printable(*key) != *key) return;
    const size_t slash = key->find('/', typed.size());
    keys.try_emplace(key->substr(0, slash == std::string::npos ? slash : slash + 1));
  });
  return keys;
}

/// `placeholder` is what the usage line calls the word.
std::string complete_value(const CommandLine& line, std::string_view placeholder, const std::string& typed) {
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](std::string_view name) { return contains(placeholder, name); });
  };
  if (is({"FILE", "RULES"})) return "files\n";
  if (is({"DIR", "STORE", "DEST", "CLONE"})) return "directories\n";
  if (is({"KEY", "PREFIX"}) && !line.has("json-key")) return answer("keys", keys_from(line, typed), typed);
  if (!is({"OPT", "SETTING", "NAME"})) return "words\n";
  return answer("words", settings_of(*line.command, typed.substr(0, typed.rfind(',') + 1)), typed);
}

std::string_view next_placeholder(const CommandLine& line) {
  std::string_view rest = line.command->arguments;
  std::string_view placeholder = take_until(rest, ' ');
  for (size_t given = 0; given < line.arguments.size() && !placeholder.ends_with("..."); ++given)
    placeholder = take_until(rest, ' ');
  return placeholder;
}

/// For a line whose last word is an option that wants a value.
std::string complete_option_value(std::vector<std::string> words, const std::string& typed) {
  const std::string marker = "\n";
  words.push_back(marker);
  const CommandLine line = CommandLine::read(std::move(words));
  for (const Option& option : all_options(line.command)) {
    if (line.value(option.name) == marker) return complete_value(line, option.value, typed);
  }
  return "words\n";
}

}  // namespace

std::string complete(std::vector<std::string> words) {
  const std::string typed = words.back();
  words.pop_back();
  CommandLine line;
  try {
    line = CommandLine::read(words);
  } catch (const UsageError&) {
    return complete_option_value(std::move(words), typed);
  }
  Candidates candidates;
  if (typed.starts_with('-') && std::ranges::count(words, "--") == 0) {
    for (const Option& option : all_options(line.command)) candidates[std::string("--") + option.name] = option.help;
  } else if (line.command == nullptr) {
    for (const Command& command : all_commands()) candidates[std::string(command.name)] = command.summary;
  } else {
    return complete_value(line, next_placeholder(line), typed);
  }
  return answer("words", candidates, typed);
}

}  // namespace gitkv::tools
