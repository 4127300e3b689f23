#include "mount-tools/daemon.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "engine/base/error.h"
#include "mount-tools/command.h"

namespace gitkv::tools {

Daemon::Daemon() {
  // Whoever started us may be waiting for one of these to be closed.
  closefrom(STDERR_FILENO + 1);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("cannot make a pipe");
  const File from_child(ends[0]);
  to_parent_ = File(ends[1]);
  const pid_t child = fork();
  if (child < 0) throw_system_error("cannot start the daemon");
  if (child == 0) return;

  to_parent_ = {};
  if (!from_child.read_rest(0).empty()) _exit(kDone);
  int status = 0;
  waitpid(child, &status, 0);
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : kFailed);
}

void Daemon::detach() {
  setsid();
  const File nothing("/dev/null", O_RDWR);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing.descriptor(), standard);
  std::exchange(to_parent_, {}).write("!");
}

void await_exit(pid_t process, const Patience& patience) {
  const File handle(static_cast<int>(syscall(SYS_pidfd_open, process, 0)));
  pollfd ended{handle.descriptor(), POLLIN, 0};
  while (handle.descriptor() >= 0 && !patience.exhausted() && poll(&ended, 1, Patience::kCheckInterval.count()) <= 0) {
  }
}

}  // namespace gitkv::tools
