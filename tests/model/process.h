#pragma once

#include <functional>
#include <optional>

#include "tests/model/posix.h"

namespace model {

using Arguments = std::vector<std::string>;

/// A child process. It is killed with this object, or with this process.
class Process {
 public:
  /// Its standard output goes to the file `output`; its errors go with ours.
  Process(const Arguments& arguments, const Path& output);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// These two return the exit code, or 128 plus the signal that ended it.
  int wait();
  int end_with(int signal);
  /// Waits for `is_ready`, and throws if the process ends first.
  void await(const std::function<bool()>& is_ready);

 private:
  bool has_ended(int wait_options);

  std::string command_;
  pid_t id_;
  std::optional<int> exit_code_;
};

/// Returns what the command printed. Throws if it exits with anything but 0 or `tolerated_code`.
std::string run(const Arguments& arguments, int tolerated_code = 0);

}  // namespace model
