#include "fs/control.h"
#include "mount-tools/invocation.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

void run_sync(Invocation& invocation) {
  using enum fs::SyncCall::Scope;
  const auto scope = invocation.line.has("all") ? sync_and_fetch_all : sync;
  Store& store = invocation.local_store();
  if (const std::optional<Mounted>& mount = invocation.mount()) {
    fs::call_sync(mount->point, scope, invocation.timeout());
  } else {
    if (!store.is_known()) store.refresh(invocation.patience());
    fs::perform_sync(store, scope, invocation.timeout(), {});
  }
  invocation.await_mounts(now());
  if (invocation.wants_json()) print(status_json(store.status()));
}

}  // namespace

Command sync_command() {
  return {"sync",
          "",
          "Send what is queued, and catch up",
          "It also takes in changes made with plain git, and tries rejected writes again.\n",
          {{"all", nullptr, "fetch every value too, for use offline"}},
          {"gitkv -s ~/kv sync", "gitkv sync --all"},
          run_sync};
}

}  // namespace gitkv::tools
