#include "mount-tools/expectation.h"

namespace gitkv::tools {
namespace {

void run_rm(Invocation& invocation) {
  const std::optional<Expectation> expectation = Expectation::from(invocation.line);
  const Key key = invocation.key(0);
  Edit removal{Change(key, Change::Action::remove), std::nullopt};
  if (expectation) {
    invocation.transact([&] {
      removal.change.condition =
          expectation->require(invocation.local_store(), invocation.local_store().find_published(key.uuid()), key);
      return std::vector{removal};
    });
  } else {
    removal.change.base = Base::of(invocation.record(0));
    invocation.store().write({removal});
    invocation.finish_write({key});
  }
  invocation.report(key);
}

}  // namespace

Command rm_command() {
  return {"rm",
          "KEY",
          "Remove a key",
          "",
          Expectation::options({kJsonKeyOption, kNoWaitOption}),
          {"gitkv rm greeting", "gitkv rm locks/deploy --if-value \"$HOSTNAME\""},
          run_rm};
}

}  // namespace gitkv::tools
