#include <csignal>
#include <cstdio>

#include "mount-tools/completion.h"
#include "mount-tools/invocation.h"
#include "mount-tools/manual.h"
#include "mount-tools/mount_helper.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

ExitCode exit_code_for(const std::exception& failure) {
  if (dynamic_cast<const UsageError*>(&failure) != nullptr) return kUsage;
  if (dynamic_cast<const NotSo*>(&failure) != nullptr) return kNoSuchKeyOrConditionFailed;
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error != nullptr && error->fault() == Fault::pending ? kQueued : kFailed;
}

void run_command(std::vector<std::string> words, const Command* program) {
  // These two are for the shells' completion scripts and for the build.
  if (words.size() >= 2 && words[0] == "--complete") return print(complete({words.begin() + 1, words.end()}));
  if (words.size() == 2 && words[0] == "--write-man-pages") return write_man_pages(words[1]);

  const CommandLine line = CommandLine::parse(std::move(words), program);
  if (line.has("help")) return print(help_text(line.command));
  if (line.has("version")) return print("gitkv " GITKV_VERSION "\n");
  Invocation invocation(line);
  line.command->run(invocation);
}

}  // namespace
}  // namespace gitkv::tools

int main(int count, char** words) {
  using namespace gitkv::tools;
  const bool is_helper = gitkv::Path(words[0]).filename().native().starts_with("mount.");
  std::signal(SIGCHLD, SIG_DFL);  // Whoever started us may ignore it, and we must hear how git ends.
  try {
    run_command({words + 1, words + count}, is_helper ? &mount_helper() : nullptr);
    flush_output();
    return kDone;
  } catch (const std::exception& failure) {
    std::fflush(stdout);
    warn(failure.what());
    return is_helper ? mount_exit_code(exit_code_for(failure)) : exit_code_for(failure);
  }
}
