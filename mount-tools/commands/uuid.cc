#include "mount-tools/invocation.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

void run(Invocation& invocation) {
  const Key key = invocation.literal_key(0);
  invocation.wants_json() ? JsonLine().key(key).print() : print(key.uuid().text() + "\n");
}

}  // namespace

Command uuid_command() {
  return {"uuid",
          "KEY",
          "Print a key's UUID",
          "It needs no store, and the key need not exist.\n",
          {kJsonKeyOption},
          {"gitkv uuid greeting", R"(gitkv uuid --json-key '{"b": 1, "a": 2}')"},
          run};
}

}  // namespace gitkv::tools
