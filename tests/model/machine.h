#pragma once

#include "tests/model/process.h"

namespace model {

/// The command line of gitkv on the machine `name`.
Arguments gitkv_on(const std::string& name, const std::string& store, const Arguments& arguments);

/// A mount with local state of its own, laid out as in tests/support/common.bash.
class Machine {
 public:
  /// Mounts `store`.
  Machine(std::string name, std::string store, bool is_read_only = false);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Path& mount_point() const { return mount_point_; }
  [[nodiscard]] Path keys() const { return mount_point_ / ".keys"; }

  /// Starts the daemon; `mount` also waits until it serves.
  void start();
  void mount();
  void unmount();
  /// What can't be sent stays queued.
  void unmount_offline();
  void terminate();
  void kill();

  void sync();
  /// Also fetches every value, so that an outage fails no read.
  void sync_all();
  void require_no_conflicts();
  /// It needs no mount.
  void collect_garbage();
  /// The newest that the mount knows of.
  [[nodiscard]] uint64_t revision() const;

 private:
  [[nodiscard]] Arguments gitkv(const Arguments& arguments) const { return gitkv_on(name_, store_, arguments); }
  void require_orderly_exit(int code) const;

  std::string name_;
  std::string store_;
  bool is_read_only_;
  Path mount_point_;
  std::optional<Process> daemon_;
};

}  // namespace model
