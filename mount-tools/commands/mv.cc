#include "mount-tools/invocation.h"

namespace gitkv::tools {
namespace {

void run_mv(Invocation& invocation) {
  const Key to = invocation.key(1);
  const Record record = invocation.record(0);
  if (!record.is_record() || to.space() != Key::Space::record) {
    throw Error(Fault::not_permitted, "a conflict's loser can't be moved or replaced; copy it with `gitkv get`");
  }
  if (record.key != to) invocation.store().move(record, to, invocation.patience());
  invocation.finish_write({record.key, to});
  invocation.report(to);
}

}  // namespace

Command mv_command() {
  return {"mv",
          "KEY NEW_KEY",
          "Change a record's key",
          "It happens in one revision, and replaces what NEW_KEY holds.\n",
          {kJsonKeyOption, kNoWaitOption},
          {"gitkv mv draft.md posts/hello.md"},
          run_mv};
}

}  // namespace gitkv::tools
