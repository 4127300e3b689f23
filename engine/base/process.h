#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/patience.h"
#include "engine/base/text.h"

namespace gitkv {

/// A program to run, with no shell and no terminal.
struct Program {
  std::vector<std::string> arguments;
  /// Changes to our environment; nothing unsets a variable.
  std::map<std::string, std::optional<std::string>> environment;
  std::string_view input;
  /// In our own it could read a repository's settings, or keep a mount busy.
  std::string directory = "/";
  /// It is given up when it neither reads nor writes for this long.
  Duration silence_max = std::chrono::seconds(15);
  /// A lock's descriptor. With one, the program is never signalled: given up, it runs on and keeps the lock.
  int inherited_lock = -1;
  /// If so, a child that it leaves running isn't waited for.
  bool drops_output = false;
};

struct Exit {
  int status = 0;  ///< 128 + N after signal N.
  std::string output;
  std::string errors;
};

/// Runs `program` to its end. Its output goes to `sink` if there is one, and into the result otherwise.
Exit run(const Program& program, const Patience& patience, const Sink& sink = {});

}  // namespace gitkv
