#include "mount-tools/invocation.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

void run(Invocation& invocation) {
  const std::optional<std::string> named =
      invocation.line.arguments.empty() ? invocation.named_store() : invocation.line.arguments[0];
  Store store(named ? Address::parse(*named) : Store::default_address(), {});
  const bool created = store.create(invocation.patience());
  const std::string place = printable(store.address().text);
  if (invocation.wants_json())
    return JsonLine().text("store", place).raw("created", created ? "true" : "false").print();
  print(created ? "Created a store at " + place + "\n" : "There is already a store at " + place + "\n");
}

}  // namespace

Command init_command() {
  return {"init",
          "[STORE]",
          "Make a store",
          "A local repository is made if it is missing; one on a host must exist. Its other branches are left alone.\n",
          {},
          {"gitkv init ~/data.git", "gitkv init git@example.org:team/config.git"},
          run};
}

}  // namespace gitkv::tools
