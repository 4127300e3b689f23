#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gitkv {

/// Something that `gitkv config` sets. It is kept in the repository, and holds for every machine.
struct Setting {
  /// Throws Fault::invalid, listing those that there are.
  static const Setting& named(std::string_view name);
  static const std::vector<Setting>& all();

  const char* name;
  /// The values that it takes, and what it does, for --help.
  const char* values;
  const char* summary;
  const char* initial;
  /// The one spelling of what a user typed. Throws Fault::invalid.
  std::string (*normalize)(std::string_view text);
};

}  // namespace gitkv
