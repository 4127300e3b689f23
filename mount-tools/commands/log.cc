#include <fmt/core.h>

#include "mount-tools/describe.h"
#include "mount-tools/invocation.h"

namespace gitkv::tools {
namespace {

void print_version(const Entry& entry, const History& history, bool as_json) {
  if (as_json) return describe_change(entry).print();
  std::string line =
      fmt::format("r{} {} {:6} {:>9} {}", entry.revision.number, iso_time(entry.published), action_of(entry),
                  entry.exists() ? std::to_string(entry.value.content_size()) : "-", entry.key.display());
  if (const auto source = entry.renamed_from ? history.key_of(*entry.renamed_from) : std::nullopt) {
    line += " (was " + source->display() + ")";
  }
  print(line + "\n");
}

void run_log(Invocation& invocation) {
  const History history = invocation.store().history(invocation.patience_if_asked());
  const auto show = [&](const Entry& entry) { print_version(entry, history, invocation.wants_json()); };
  if (invocation.line.arguments.empty()) {
    return history.for_each([&](const Entry& entry) {
      if (entry.key.space() == Key::Space::record) show(entry);
    });
  }
  const Key key = invocation.key(0);
  const std::vector<Entry> versions = history.versions(key.uuid());
  if (versions.empty()) throw NotSo("the history has nothing of " + key.display());
  for (const Entry& entry : versions) show(entry);
}

}  // namespace

Command log_command() {
  return {"log",
          "[KEY]",
          "List the versions of a key, or of all",
          "Oldest first, with revision, time and size. `gitkv get KEY --at rN` reads one.\n",
          {kJsonKeyOption},
          {"gitkv log config.json", "gitkv log | tail"},
          run_log};
}

}  // namespace gitkv::tools
