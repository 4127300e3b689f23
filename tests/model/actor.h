#pragma once

#include "tests/model/host.h"
#include "tests/model/machine.h"
#include "tests/model/operations.h"

namespace model {

/// Works on one machine, does the same in the model, and throws at the first difference.
class Actor {
 public:
  Actor(const std::string& name, const Host& host, Random& random, Speller& speller, Expiries& expiries);

  Machine& machine() { return machine_; }

  /// Makes a random operation on keys that start with a component in `scope`.
  void step(const std::vector<std::string>& scope);
  /// Stops the daemon in one of the three ways, and mounts again.
  void restart(const std::vector<std::string>& scope);
  void close_files();

  /// Opens a file, to be kept open while the other machine works.
  void start_lingering();
  /// The reader must still have the version it opened, with whatever has been appended to that since.
  void finish_lingering();

 private:
  void perform(const Operation& operation);
  /// Leaves a file half rewritten on the mount alone: none of that may outlive the daemon.
  std::optional<File> begin_doomed_write(const std::vector<std::string>& scope);

  struct Reader {
    File file;
    std::string version;
  };

  const Host& host_;
  Random& random_;
  Speller& speller_;
  Machine machine_;
  Side model_;
  Side mount_;
  std::optional<Reader> lingering_;
  /// Names that were renamed away on this mount, and have had no new file since.
  std::set<Path> vacated_;
};

}  // namespace model
