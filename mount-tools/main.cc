#include <cstdio>

#include "mount-tools/invocation.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

ExitCode exit_code_for(const std::exception& failure) {
  if (dynamic_cast<const UsageError*>(&failure) != nullptr) return kUsage;
  if (dynamic_cast<const NotSo*>(&failure) != nullptr) return kNoSuchKeyOrConditionFailed;
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error != nullptr && error->fault() == Fault::pending ? kQueued : kFailed;
}

void run_command(std::vector<std::string> words) {
  const CommandLine line = CommandLine::parse(std::move(words));
  if (line.has("help")) return print(help_text(line.command));
  if (line.has("version")) return print("gitkv " GITKV_VERSION "\n");
  Invocation invocation(line);
  line.command->run(invocation);
}

}  // namespace
}  // namespace gitkv::tools

int main(int count, char** words) {
  using namespace gitkv::tools;
  try {
    run_command({words + 1, words + count});
    flush_output();
    return kDone;
  } catch (const std::exception& failure) {
    std::fflush(stdout);
    warn(failure.what());
    return exit_code_for(failure);
  }
}
