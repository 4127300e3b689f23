#include "mount-tools/invocation.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

void run_uuid(Invocation& invocation) {
  Key key = invocation.literal_key(0);
  const bool is_named = invocation.named_store() || Mounted::containing(".").value_or(Mounted()).is_gitkv();
  if (invocation.password.is_given && (is_named || std::filesystem::exists(Store::default_address().path))) {
    key = invocation.store().bind(key);
  } else if (is_named) {
    key = invocation.local_store().bind(key);
  }
  invocation.wants_json() ? JsonLine().key(key).print() : print(key.uuid().text() + "\n");
}

}  // namespace

Command uuid_command() {
  return {"uuid",
          "KEY",
          "Print a key's UUID",
          "The key need not exist. Only a sealed store has UUIDs of its own; for those, give its password.\n",
          {kJsonKeyOption},
          {"gitkv uuid greeting", R"(gitkv uuid --json-key '{"b": 1, "a": 2}')"},
          run_uuid};
}

}  // namespace gitkv::tools
