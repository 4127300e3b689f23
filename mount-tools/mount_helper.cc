#include "mount-tools/mount_helper.h"

#include <pwd.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "mount-tools/invocation.h"
#include "mount-tools/mount_options.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

/// At boot there is no environment, and for a user mount(8) strips it. Without these, git finds no credential helper.
void restore_environment() {
  if (const passwd* user = getpwuid(getuid())) setenv("HOME", user->pw_dir, 0);
  setenv("PATH", "/usr/local/bin:/usr/bin:/bin", 0);
}

/// `mount -a` can't tell, because the mount table has another type than fstab, and may spell the store otherwise.
bool is_already_mounted(const CommandLine& line) {
  const std::optional<Mounted> mounted = Mounted::at(line.arguments[1]);
  struct statvfs flags {};
  return mounted && mounted->is_gitkv() && mounted->source == Address::parse(line.arguments[0]).text &&
         statvfs(mounted->point.c_str(), &flags) == 0 &&
         ((flags.f_flag & ST_RDONLY) != 0) == MountOptions::from(line, {}).store.read_only;
}

void run_helper(Invocation& invocation) {
  const CommandLine& line = invocation.line;
  restore_environment();
  if (line.has("fake")) {
    Address::parse(line.arguments[0]);
    MountOptions::from(line, {});
  } else if (is_already_mounted(line)) {
    warn("that store is already mounted at " + line.arguments[1] + ", and keeps the options that it has");
  } else {
    mount_command().run(invocation);
  }
}

}  // namespace

const Command& mount_helper() {
  static const std::string details =
      R"(It is run by `mount -t gitkv`, and for a line of /etc/fstab. The mount belongs to whoever runs mount, and uses that
user's local state, ssh keys and git credential helpers. After `umount`, the daemon sends what is still queued.
The exit code is 1 for bad usage, and 32 if the mount fails.

)" + std::string(kMountOptionsHelp);
  static const Command command{
      "mount.gitkv",
      "STORE DIR",
      "Mount a gitkv store for mount(8)",
      details,
      {kMountOptionsOption,
       {"fake", nullptr, "check the address and the options, and mount nothing", 'f'},
       {"no-mtab", nullptr, "ignored", 'n'},
       {"sloppy", nullptr, "ignored: a mistyped option is still an error", 's'},
       {"type", "TYPE", "ignored", 't'},
       {"verbose", nullptr, "ignored", 'v'}},
      {"mount -t gitkv git@example.org:team/config.git /mnt/config -o ro,allow_other",
       "echo 'gh:ann/notes /home/ann/notes gitkv _netdev,nofail,noauto,user 0 0' >> /etc/fstab"},
      run_helper};
  return command;
}

int mount_exit_code(ExitCode code) {
  constexpr int kIncorrectInvocation = 1;
  constexpr int kMountFailure = 32;
  return code == kUsage ? kIncorrectInvocation : kMountFailure;
}

}  // namespace gitkv::tools
