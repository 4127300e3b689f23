#include "engine/move/copy.h"

#include <fmt/core.h>

#include "mount-tools/invocation.h"
#include "mount-tools/move_progress.h"

namespace gitkv::tools {
namespace {

/// A store that takes no more pushes may be the very reason for the copy, so this only warns.
void send_queue(Invocation& invocation, Store& store) {
  try {
    invocation.publish_all();
    throw_if_any(store.rejections());
  } catch (const Error& error) {
    warn(std::string("the copy will lack some of this machine's writes: ") + error.what());
  }
}

void run_copy(Invocation& invocation) {
  const Address destination = as_usage([&] { return Address::parse(invocation.line.arguments[0]); });
  Store& store = invocation.local_store();
  move::require_copyable(store.address(), destination);
  const Patience patience = invocation.patience_if_asked();
  store.refresh(patience);
  send_queue(invocation, store);
  const move::Copied copied = move::copy(store, destination, move_progress(), patience);
  if (invocation.wants_json()) {
    return JsonLine()
        .text("store", printable(destination.text))
        .number("revision", static_cast<int64_t>(copied.revision.number))
        .number("records", static_cast<int64_t>(copied.records))
        .number("refs", static_cast<int64_t>(copied.refs))
        .number("pushes", static_cast<int64_t>(copied.pushes))
        .number("bytes_sent", static_cast<int64_t>(copied.bytes_sent))
        .print();
  }
  print(fmt::format("Copied revision {}, with {}, to {}, and checked its {}\n", copied.revision.number,
                    counted(copied.records, "record"), printable(destination.text), counted(copied.refs, "ref")));
}

}  // namespace

Command copy_command() {
  return {
      "copy",
      "DEST",
      "Copy the store, with its history, to an empty repository",
      R"(DEST is made if it is missing, on this machine or, as a private repository, on GitHub. The store's other branches
and tags come along. If the copy is cut short, run it again to go on. Writes made after it began stay behind.
)",
      {},
      {"gitkv copy gh:ann/store", "gitkv -s gh:ann/store copy ~/backup.git"},
      run_copy};
}

}  // namespace gitkv::tools
