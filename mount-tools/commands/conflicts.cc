#include <fmt/core.h>

#include "mount-tools/invocation.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

void print_conflict(Invocation& invocation, const Conflict& conflict) {
  const Entry& loser = conflict.loser;
  const std::string uuid = loser.key.uuid().text();
  const std::string path = invocation.mount() ? printable((invocation.mount()->point / uuid).native()) : uuid;
  if (invocation.wants_json()) {
    JsonLine line;
    line.key(conflict.key)
        .number("revision", static_cast<int64_t>(loser.revision.number))
        .text("time", iso_time(loser.published));
    return (loser.value.blob ? line.text("path", path) : line.raw("path", "null")).print();
  }
  print(fmt::format("{}: in revision {}, {}\n", conflict.key.display(), loser.revision.number,
                    loser.value.blob ? "the value that lost is " + path : "a write beat a delete"));
}

void run_conflicts(Invocation& invocation) {
  Store& store = invocation.store();
  std::vector<Conflict> conflicts = store.status().conflicts;
  if (!invocation.line.arguments.empty()) {
    std::erase_if(conflicts, [key = invocation.key(0)](const Conflict& conflict) { return conflict.key != key; });
  }
  if (!invocation.line.has("clear")) {
    for (const Conflict& conflict : conflicts) print_conflict(invocation, conflict);
    return;
  }
  store.together([&] {
    for (const Conflict& conflict : conflicts)
      store.write({{Change(conflict.loser.key, Change::Action::remove), std::nullopt}});
  });
  invocation.finish_write({});
}

}  // namespace

Command conflicts_command() {
  return {"conflicts",
          "[KEY]",
          "List the values that lost to another machine's write",
          "Each loser has a UUID of its own. Read it with `gitkv get`, or under that name at the top of a mount.\n",
          {{"clear", nullptr, "forget them, on every machine"}, kJsonKeyOption},
          {"gitkv -s ~/kv conflicts", "gitkv conflicts --clear config.json"},
          run_conflicts};
}

}  // namespace gitkv::tools
