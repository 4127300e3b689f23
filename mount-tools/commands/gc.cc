#include "mount-tools/invocation.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

void run_gc(Invocation& invocation) {
  const Collected collected =
      invocation.store().collect_garbage(invocation.line.has("trust-clock"), invocation.patience_if_asked());
  invocation.await_mounts(now());
  if (invocation.wants_json()) {
    return JsonLine()
        .number("expired_records", static_cast<int64_t>(collected.expired_records))
        .number("old_versions", static_cast<int64_t>(collected.old_versions))
        .print();
  }
  print("Erased " + counted(collected.expired_records, "expired record") + " and " +
        counted(collected.old_versions, "old version") + "\n");
}

}  // namespace

Command gc_command() {
  return {"gc",
          "",
          "Erase expired records and old history",
          "It removes the records whose last day has passed, with their history, and applies the `history` setting. A\n"
          "writable mount does this once a day.\n",
          {{"trust-clock", nullptr, "go by this machine's clock if the host doesn't tell its own"}},
          {"gitkv gc"},
          run_gc};
}

}  // namespace gitkv::tools
