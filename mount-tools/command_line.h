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
  static CommandLine parse(std::vector<std::string> words);

  [[nodiscard]] bool has(const std::string& option) const { return options.contains(option); }
  /// The last value given for it.
  [[nodiscard]] std::optional<std::string> value(const std::string& option) const;
  [[nodiscard]] std::optional<std::string> argument(size_t index) const;

  /// Null if only --help or --version was asked for.
  const Command* command = nullptr;
  std::vector<std::string> arguments;
  std::multimap<std::string, std::string> options;
};

/// For one command, or for all if it is null.
std::string help_text(const Command* command);

}  // namespace gitkv::tools
