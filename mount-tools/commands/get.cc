#include "mount-tools/describe.h"
#include "mount-tools/invocation.h"

namespace gitkv::tools {
namespace {

void run(Invocation& invocation) {
  const Record record = invocation.record(0);
  Store& store = invocation.local_store();
  // Unless it is asked for, a deadline would only cut off large values: the engine bounds the wait by their size.
  const Bytes value = store.read(record.value, invocation.line.has("timeout") ? invocation.patience() : Patience());
  invocation.wants_json() ? describe(store, record).bytes("value", *value).print() : print(*value);
}

}  // namespace

Command get_command() {
  return {"get",
          "KEY",
          "Print a value",
          "",
          {kJsonKeyOption},
          {"gitkv get greeting", "gitkv get GR6qhh0hVQuSA8L1_CnMSHM3vQs", R"(gitkv get --json-key '{"id": 7}')"},
          run};
}

}  // namespace gitkv::tools
