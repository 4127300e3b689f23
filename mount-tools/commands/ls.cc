#include <fmt/core.h>

#include "mount-tools/describe.h"
#include "mount-tools/invocation.h"

namespace gitkv::tools {
namespace {

void run_ls(Invocation& invocation) {
  Store& store = invocation.store();
  const bool is_long = invocation.line.has("long");
  const bool as_json = invocation.line.has("json-key");
  const bool wants_json = invocation.wants_json();
  store.present().scan(invocation.line.argument(0).value_or(""), [&](const Record& record) {
    if (wants_json) return describe(store, record).print();
    if (is_long) {
      print(fmt::format("{} {:4o} {:9} {} ", record.key.uuid().text(), record.mode, record.value.content_size(),
                        iso_time(record.mtime)));
    }
    print((as_json ? printable(record.key.text()) : record.key.display()) + "\n");
  });
}

}  // namespace

Command ls_command() {
  return {"ls",
          "[PREFIX]",
          "List keys, sorted",
          "String keys come first, then the others. With --json there is an object on each line.\n",
          {{"long", nullptr, "with UUID, mode, size and mtime", 'l'},
           {"json-key", nullptr, "print string keys as JSON too"}},
          {"gitkv ls", "gitkv ls -l users/"},
          run_ls};
}

}  // namespace gitkv::tools
