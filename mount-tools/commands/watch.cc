#include <fmt/core.h>

#include "mount-tools/invocation.h"
#include "mount-tools/output.h"
#include "mount-tools/units.h"

namespace gitkv::tools {
namespace {

void print_change(const Entry& entry, bool as_json) {
  const std::string_view action = entry.exists() ? "put" : "delete";
  if (!as_json) return print(fmt::format("{} {} {}\n", entry.revision.number, action, entry.key.display()));
  JsonLine line;
  line.number("revision", static_cast<int64_t>(entry.revision.number)).text("time", iso_time(entry.published));
  line.text("action", action).key(entry.key);
  if (entry.exists()) line.number("size", static_cast<int64_t>(entry.value.size)).text("blob", entry.value.blob.hex());
  if (entry.renamed_from) line.text("renamed_from", entry.renamed_from->text());
  line.print();
}

void run(Invocation& invocation) {
  std::optional<Revision> since;
  if (const auto text = invocation.line.value("since")) since = {parse_revision(*text, "--since")};
  const std::string prefix = invocation.line.argument(0).value_or("");
  const auto deliver = [&](const std::vector<Entry>& entries) {
    for (const Entry& entry : entries) {
      const bool is_wanted =
          entry.key.space() == Key::Space::record && entry.key.string().value_or("").starts_with(prefix);
      if (is_wanted) print_change(entry, invocation.wants_json());
    }
    flush_output();
  };
  invocation.store().watch(since, deliver, warn, invocation.line.has("timeout") ? invocation.patience() : Patience());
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
      run};
}

}  // namespace gitkv::tools
