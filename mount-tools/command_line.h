#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>

#include "mount-tools/command.h"

namespace gitkv::tools {

/// The command was typed wrongly.
class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct CommandLine {
  /// Options may stand anywhere before a `--`. A UUID or a number is an argument even if it starts with a dash.
  /// Without a `program`, the first argument names the command.
  static CommandLine parse(std::vector<std::string> words, const Command* program = nullptr);
  /// The same for a line that may be unfinished.
  static CommandLine read(std::vector<std::string> words, const Command* program = nullptr);

  [[nodiscard]] bool has(const std::string& option) const { return options.contains(option); }
  /// The last value given for it.
  [[nodiscard]] std::optional<std::string> value(const std::string& option) const;
  [[nodiscard]] std::optional<std::string> argument(size_t index) const;

  /// Null if only --help or --version was asked for.
  const Command* command = nullptr;
  std::vector<std::string> arguments;
  std::multimap<std::string, std::string> options;
};

}  // namespace gitkv::tools
