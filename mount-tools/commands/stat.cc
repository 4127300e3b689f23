#include <fmt/core.h>

#include "engine/record/json_value.h"
#include "mount-tools/describe.h"
#include "mount-tools/invocation.h"
#include "mount-tools/record_json.h"

namespace gitkv::tools {
namespace {

void run_stat(Invocation& invocation) {
  const Record record = invocation.record(0);
  const JsonLine facts = describe(invocation.local_store(), record);
  if (invocation.wants_json()) return facts.print();
  for (const JsonValue& fact : JsonValue::parse(facts.object(), kDocumentDepthMax).children) {
    print(fmt::format("{:9} {}\n", fact.name + ":", printable(fact.name == "key" ? fact.dump() : fact.text)));
  }
  for (const auto& [name, value] : record.xattrs)
    print(fmt::format("{:9} {}={}\n", "xattr:", printable(name), printable(value)));
}

}  // namespace

Command stat_command() {
  return {"stat",
          "KEY",
          "Show what is known of a record",
          "",
          {kJsonKeyOption},
          {"gitkv stat greeting", "gitkv stat greeting --json | jq .revision"},
          run_stat};
}

}  // namespace gitkv::tools
