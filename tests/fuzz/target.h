#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gitkv::fuzz {

/// One parser. It may throw an Error; anything else that it throws, and a broken `expect`, is a finding.
struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
  /// Sound inputs, mostly from our own encoders, so that they keep up with the format.
  std::vector<std::string> (*seeds)();
};

std::vector<Target> git_targets();
std::vector<Target> log_targets();
std::vector<Target> text_targets();

/// Aborts unless it `holds`.
void expect(bool holds, const char* what);

}  // namespace gitkv::fuzz
