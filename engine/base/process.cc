#include "engine/base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "engine/base/error.h"
#include "engine/base/file.h"

namespace gitkv {
namespace {

std::vector<std::string> environment_for(const Program& program) {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    std::string_view rest = *variable;
    if (!program.environment.contains(std::string(take_until(rest, '=')))) variables.emplace_back(*variable);
  }
  for (const auto& [name, value] : program.environment) {
    if (value) variables.push_back(name + "=" + *value);
  }
  return variables;
}

std::vector<char*> c_array(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// Starts the program in a session of its own, out of reach of the signals that a terminal sends to us.
pid_t spawn(const Program& program, const File& input, const File& output, const File& errors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
  if (program.inherited_lock >= 0) posix_spawn_file_actions_adddup2(&actions, program.inherited_lock, 3);
  posix_spawn_file_actions_addchdir_np(&actions, program.directory.c_str());

  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

  pid_t child = 0;
  const std::string& name = program.arguments.front();
  const int code = posix_spawnp(&child, name.c_str(), &actions, &attributes, c_array(program.arguments).data(),
                                c_array(environment_for(program)).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code == ENOENT) throw Error(Fault::io, "the program " + name + " is missing; install it, or put it on PATH");
  if (code != 0) throw_system_error("cannot run " + name, code);
  return child;
}

int wait_for(pid_t child) {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool has_ended(pid_t child) {
  siginfo_t ended{};
  return waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0;
}

void relay_output(const Program& program, const File& input, const File& output, const Patience& patience,
                  const Sink& sink) {
  std::array<char, 1 << 16> buffer;
  Instant last_active = now();
  off_t input_taken = 0;
  while (true) {
    patience.check();
    pollfd readable{output.descriptor(), POLLIN, 0};
    if (poll(&readable, 1, Patience::kCheckInterval.count()) > 0) {
      const ssize_t count = TEMP_FAILURE_RETRY(read(output.descriptor(), buffer.data(), buffer.size()));
      if (count <= 0) return;
      sink({buffer.data(), static_cast<size_t>(count)});
      last_active = now();
    } else if (const off_t taken = lseek(input.descriptor(), 0, SEEK_CUR); taken != input_taken) {
      input_taken = taken;
      last_active = now();
    } else if (now() - last_active > program.silence_max) {
      throw Error(Fault::unreachable, "the repository stopped answering");
    }
  }
}

}  // namespace

Exit run(const Program& program, const Patience& patience, const Sink& sink) {
  // Input from a file, unlike a pipe, is whole even if we die first.
  const File input = File::in_memory(program.input);
  const File errors = File::in_memory();
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("cannot make a pipe");
  File output(ends[0]);
  File programs_end(ends[1]);
  if (program.drops_output) programs_end = File("/dev/null", O_WRONLY);
  const pid_t child = spawn(program, input, std::exchange(programs_end, {}), errors);

  Exit exit;
  try {
    const Sink collect = [&](std::string_view bytes) { exit.output += bytes; };
    relay_output(program, input, output, patience, sink ? sink : collect);
    // It may have closed its output, and run on.
    if (program.inherited_lock < 0 && !patience.await([&] { return has_ended(child); })) patience.check();
  } catch (...) {
    if (program.inherited_lock < 0) kill(-child, SIGKILL);
    std::thread([child, kept_open = std::move(output)] { wait_for(child); }).detach();
    throw;
  }
  exit.status = wait_for(child);
  errors.rewind();
  exit.errors = errors.read_rest(1 << 16);
  return exit;
}

}  // namespace gitkv
