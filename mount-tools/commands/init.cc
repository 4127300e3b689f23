#include "mount-tools/invocation.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

void run(Invocation& invocation) {
  const std::optional<std::string> named =
      invocation.line.arguments.empty() ? invocation.named_store() : invocation.line.arguments[0];
  std::optional<Retention> retention;
  if (const auto text = invocation.line.value("history")) retention = as_usage([&] { return Retention::parse(*text); });
  Store store(named ? Address::parse(*named) : Store::default_address(), {});
  const bool created = store.create(invocation.patience());
  if (retention && !created && store.retention().span != retention->span) {
    throw Error(Fault::exists, "the store exists, and keeps its history " + store.retention().text() +
                                   "; change that with `gitkv config history`");
  }
  if (retention && created) store.set_retention(*retention, invocation.patience());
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
          {{"history", "SPAN", "how long to keep superseded versions: forever, 30d, or off"}},
          {"gitkv init ~/data.git", "gitkv init git@example.org:team/config.git"},
          run};
}

}  // namespace gitkv::tools
