#include <fmt/core.h>

#include "mount-tools/describe.h"
#include "mount-tools/invocation.h"
#include "mount-tools/units.h"

namespace gitkv::tools {
namespace {

void print_change(const Entry& entry, bool as_json) {
  if (as_json) return describe_change(entry).print();
  print(fmt::format("{} {} {}\n", entry.revision.number, action_of(entry), entry.key.display()));
}

void run_watch(Invocation& invocation) {
  std::optional<Revision> since;
  if (const auto text = invocation.line.value("since")) since = {parse_revision(*text, "--since")};
  const std::string prefix = invocation.line.argument(0).value_or("");
  const auto deliver = [&](const std::vector<Entry>& entries) {
    for (const Entry& entry : entries) {
      if (is_watched(entry, prefix)) print_change(entry, invocation.wants_json());
    }
    flush_output();
  };
  Store& store = invocation.local_store();
  store.refresh({});
  const Patience patience = invocation.patience_if_asked();
  store.watch(since, deliver, warn, patience);
}

}  // namespace

Command watch_command() {
  return {
      "watch",
      "[PREFIX]",
      "Print each change as it is published",
      "Each line has the revision, `put` or `delete`, and the key. Lines come in order, and none is missed, however\n"
      "long the repository is out of reach. It runs until it is stopped, or for --timeout.\n",
      {{"since", "N", "start with the changes after revision N"}},
      {"gitkv watch flags/", "gitkv watch --since 120 --json"},
      run_watch};
}

}  // namespace gitkv::tools
