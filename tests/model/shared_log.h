#pragma once

#include <sstream>
#include <string>

// A file that several writers append lines to. Each line starts with its writer's name and a space.

namespace model {

constexpr const char* kSharedLog = "log";

/// One writer's lines, in their order.
inline std::string lines_by(const std::string& writer, const std::string& log) {
  std::istringstream lines(log);
  std::string found;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(writer + " ")) found += line + "\n";
  }
  return found;
}

}  // namespace model
