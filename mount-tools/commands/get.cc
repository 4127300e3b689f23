#include "mount-tools/describe.h"
#include "mount-tools/invocation.h"

namespace gitkv::tools {
namespace {

Record past_record(Invocation& invocation, const std::string& time) {
  const When when = as_usage([&] { return parse_when(time, wall_time()); });
  Store& store = invocation.store();
  const Key key = invocation.key(0);
  const Patience patience = invocation.patience_if_asked();
  const std::optional<Record> record = store.at(store.resolve(when, patience), patience).find(key.uuid());
  if (!record || !record->value.blob) throw NotSo("no such key at " + one_line(time) + ": " + key.display());
  return *record;
}

void run_get(Invocation& invocation) {
  const std::optional<std::string> time = invocation.line.value("at");
  const Record record = time ? past_record(invocation, *time) : invocation.record(0);
  Store& store = invocation.local_store();
  const Bytes value = store.read(record, invocation.patience_if_asked());
  invocation.wants_json() ? describe(store, record).bytes("value", *value).print() : print(*value);
}

}  // namespace

Command get_command() {
  return {"get",
          "KEY",
          "Print a value",
          "",
          {kJsonKeyOption, {"at", "TIME", "as it was then: r12, Unix seconds, 2027-03-01T12:00:00Z, or -2h"}},
          {"gitkv get greeting", "gitkv get greeting --at -2h", "gitkv get GR6qhh0hVQuSA8L1_CnMSHM3vQs",
           R"(gitkv get --json-key '{"id": 7}')"},
          run_get};
}

}  // namespace gitkv::tools
