#include "tests/model/process.h"

#include <fcntl.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace model {
namespace {

std::string joined(const Arguments& arguments) {
  std::string command;
  for (const std::string& argument : arguments) command += (command.empty() ? "" : " ") + argument;
  return command;
}

/// libfaketime makes these for each process, and leaves them if it is killed or calls `exec`.
void remove_faketime_leftovers(pid_t process) {
  shm_unlink(("/faketime_shm_" + std::to_string(process)).c_str());
  sem_unlink(("/faketime_sem_" + std::to_string(process)).c_str());
}

}  // namespace

Process::Process(const Arguments& arguments, const Path& output) : command_(joined(arguments)) {
  std::vector<char*> pointers;
  for (const std::string& argument : arguments) pointers.push_back(const_cast<char*>(argument.c_str()));
  pointers.push_back(nullptr);
  const File printed(output, O_WRONLY | O_CREAT | O_TRUNC);
  id_ = checked(fork(), "fork");
  if (id_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(printed.descriptor(), STDOUT_FILENO);
  // bats waits for everyone who has its descriptor 3.
  closefrom(STDERR_FILENO + 1);
  execvp(pointers[0], pointers.data());
  _exit(127);
}

Process::~Process() { end_with(SIGKILL); }

int Process::wait() {
  has_ended(0);
  return exit_code_.value_or(-1);
}

int Process::end_with(int signal) {
  if (!exit_code_) kill(id_, signal);
  return wait();
}

void Process::await(const std::function<bool()>& is_ready) {
  while (!is_ready()) {
    if (has_ended(WNOHANG)) throw std::runtime_error("`" + command_ + "` ended with " + std::to_string(*exit_code_));
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

bool Process::has_ended(int wait_options) {
  if (int status = 0; !exit_code_ && waitpid(id_, &status, wait_options) == id_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    remove_faketime_leftovers(id_);
  }
  return exit_code_.has_value();
}

std::string run(const Arguments& arguments, int tolerated_code) {
  const Path output = "command-output";
  const int code = Process(arguments, output).wait();
  if (code != 0 && code != tolerated_code)
    throw std::runtime_error("`" + joined(arguments) + "` ended with " + std::to_string(code));
  return read_file(output);
}

}  // namespace model
