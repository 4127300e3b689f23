#include "engine/git/transport.h"

#include "engine/base/error.h"

namespace gitkv::git {

Program git_program(std::vector<std::string> arguments) {
  Program program{.arguments = std::move(arguments)};
  program.arguments.insert(program.arguments.begin(), "git");
  for (const char* name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_DEFAULT_HASH", "GIT_PROTOCOL"}) {
    program.environment[name] = std::nullopt;
  }
  return program;
}

std::string read_capabilities(const std::function<void(const Sink&)>& exchange) {
  struct Found : std::exception {};
  std::string capabilities;
  PacketParser parser([&](Packet packet) {
    if (!packet || !contains(*packet, {"\0", 1})) return;
    capabilities = chomp(packet->substr(packet->find('\0') + 1));
    throw Found();
  });
  try {
    exchange([&](std::string_view bytes) { parser.feed(bytes); });
  } catch (const Found&) {
    return capabilities;
  }
  throw Error(Fault::unreachable, "the server did not say what it can do");
}

}  // namespace gitkv::git
