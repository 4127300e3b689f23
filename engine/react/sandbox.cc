#include "engine/react/sandbox.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv::react {
namespace {

/// Processor time, so that a busy machine fails no expression.
constexpr timeval kTimeMax{.tv_sec = 1};
constexpr timeval kTimeAfterOverrunMax{.tv_usec = 50'000};
constexpr rlim_t kMemoryBytesMax = 512 << 20;
constexpr int kOverrunsInARowMax = 20;

/// An answer is a line that starts with one of these.
enum Tag : char { kResult = '=', kNoResult = '-', kError = '!', kSkipped = '>' };

/// Leaves the child with nothing of ours but `answers`, which becomes its standard output.
void confine(const File& answers) {
  prctl(PR_SET_DUMPABLE, 0);  // A core file would hold plaintext.
  dup2(answers.descriptor(), STDOUT_FILENO);
  close(STDERR_FILENO);  // `stderr` and `debug` would put it in a log.
  close_range(STDERR_FILENO + 1, ~0U, 0);
  static std::array<char*, 1> no_variables{};
  environ = no_variables.data();
  std::signal(SIGPROF, SIG_DFL);

  const rlim_t pages = std::stoull(File("/proc/self/statm", O_RDONLY).read_rest());
  const rlim_t bytes = pages * getpagesize() + kMemoryBytesMax;
  const rlimit memory{bytes, bytes};
  setrlimit(RLIMIT_AS, &memory);
}

void set_alarm(timeval processor_time) {
  const itimerval timer{.it_value = processor_time};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

/// A process that ends with its owner.
class Child {
 public:
  Child() : id_(fork()) {
    if (id_ < 0) throw_system_error("cannot start a process for jq");
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (id_ > 0 && kill(id_, SIGKILL) == 0) wait();
  }

  [[nodiscard]] bool is_this_process() const { return id_ == 0; }
  int wait() {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(std::exchange(id_, -1), &status, 0));
    return status;
  }

 private:
  pid_t id_;
};

void set_generated(Draft& draft, const Generator& generator, const JsonValue* wanted) {
  if (same(generator.field.find_in(*draft.value), wanted)) return;
  draft.assign(generator.field, wanted != nullptr ? *wanted : std::optional<JsonValue>());
  draft.was_generated = true;
}

/// The field stays as it is stored, and not as an earlier wave made it; but not if it may have come from a secret.
void fail(Draft& draft, const Generator& generator, std::string_view cause) {
  draft.problems.push_back(fmt::format("{} can't be generated: {}", generator.field.text, cause));
  set_generated(draft, generator, draft.lacks_secrets ? nullptr : generator.field.find_in(*draft.document->value));
}

}  // namespace

void Sandbox::generate(std::span<Draft> drafts, const Patience& patience) {
  std::vector<Task> tasks;
  for (Draft& draft : drafts) {
    for (const Generator& generator : draft.document->collection->generators) {
      if (draft.value && !draft.frozen.contains(generator.field.member())) tasks.push_back({&draft, &generator});
    }
  }
  for (size_t done = 0; done < tasks.size();) done += run_child(std::span(tasks).subspan(done), patience);
}

size_t Sandbox::run_child(std::span<const Task> tasks, const Patience& patience) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("cannot make a pipe");
  const File answers(ends[0]);
  File childs_end(ends[1]);
  Child child;
  if (child.is_this_process()) work(tasks, childs_end);
  childs_end = {};

  size_t done = 0;
  std::string line;
  for (std::string more; !(more = answers.read_rest(0)).empty(); patience.check()) {
    for (std::string_view rest = more; !rest.empty();) {
      const bool ends_line = contains(rest, "\n");
      line += take_until(rest, '\n');
      if (ends_line) take_answer(tasks[done++], std::exchange(line, {}));
    }
  }
  const int status = child.wait();
  patience.check();
  if (done < tasks.size()) note_overrun(tasks[done++], status);
  return done;
}

void Sandbox::work(std::span<const Task> tasks, const File& answers) const {
  try {
    confine(answers);
    const File output(STDOUT_FILENO);
    std::optional<Expression::Input> input;
    for (size_t at = 0; at < tasks.size(); ++at) {
      if (at == 0 || tasks[at].draft != tasks[at - 1].draft) input.emplace(*tasks[at].draft->value);
      output.write(answer(tasks[at], *input) + '\n');
    }
  } catch (const std::bad_alloc&) {
    _exit(Expression::kOutOfMemory);
  } catch (...) {
    _exit(EXIT_FAILURE);
  }
  _exit(EXIT_SUCCESS);
}

std::string Sandbox::answer(const Task& task, Expression::Input& input) const {
  const auto overruns = overruns_.find(task.generator);
  if (overruns != overruns_.end() && overruns->second >= kOverrunsInARowMax) return {kSkipped};
  std::string line;
  set_alarm(overruns == overruns_.end() ? kTimeMax : kTimeAfterOverrunMax);
  try {
    const std::optional<std::string> result = task.generator->expression.run(input, task.generator->field);
    if (result && result->size() > kDocumentBytesMax) throw Error(Fault::too_large, "its result is over 16 MiB");
    line = result ? char{kResult} + *result : std::string{kNoResult};
  } catch (const Error& error) {
    line = char{kError} + one_line(error.what());
  }
  set_alarm({});
  return line;
}

void Sandbox::take_answer(const Task& task, std::string_view answer) {
  Draft& draft = *task.draft;
  const Generator& generator = *task.generator;
  if (answer.front() == kSkipped) return fail(draft, generator, "it ran out of time or memory on too many documents");
  if (overruns_.contains(&generator)) overruns_[&generator] = 0;
  if (answer.front() == kError) return fail(draft, generator, draft.document->quote(answer.substr(1)));

  std::optional<JsonValue> result;
  try {
    if (answer.front() == kResult) result = JsonValue::parse(answer.substr(1), kDocumentDepthMax);
  } catch (const Error&) {
    return fail(draft, generator, "its result nests too deeply");
  }
  set_generated(draft, generator, result ? &*result : nullptr);
}

void Sandbox::note_overrun(const Task& task, int status) {
  ++overruns_[task.generator];
  const bool took_too_long = WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF;
  const bool took_too_much = WIFEXITED(status) && WEXITSTATUS(status) == Expression::kOutOfMemory;
  fail(*task.draft, *task.generator, took_too_long || took_too_much ? "it ran out of time or memory" : "jq crashed");
}

}  // namespace gitkv::react
