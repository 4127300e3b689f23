#include "engine/repair/repair.h"

#include <fmt/core.h>

#include "engine/record/json_value.h"
#include "engine/repair/local_state.h"
#include "mount-tools/invocation.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

void print_renewal(const repair::Renewed& renewed, bool is_dry) {
  print("Found: " + printable(renewed.fault) + "\n");
  print(fmt::format("{} the local state, with {}\n", is_dry ? "Would renew" : "Renewed",
                    counted(renewed.changes, "unsent change")));
  if (!renewed.has_all) print("Lost: whatever else was queued here, and not yet in the repository\n");
  if (!is_dry) print("Kept: the corrupt state, in " + printable(renewed.kept_as.native()) + "\n");
}

void print_rebuilding(const repair::Rebuilt& rebuilt, bool is_dry) {
  print(fmt::format("{} the log as revision {}, with {}\n", is_dry ? "Would rebuild" : "Rebuilt",
                    rebuilt.revision.number, counted(rebuilt.records, "record")));
  if (rebuilt.last_read == Revision()) {
    print("Lost: the settings, the history, directories, and the records' modes, mtimes, kinds and xattrs\n");
  } else {
    std::string settings;
    for (const auto& [name, value] : rebuilt.settings) settings += " " + one_line(name) + "=" + one_line(value);
    print(fmt::format("Salvaged: what is left of revisions 1 to {}, with the settings{}\n", rebuilt.last_read.number,
                      settings));
    if (!rebuilt.keeps_past)
      print("Lost: reading the store as of an earlier time; `gitkv log` lists the versions that are left\n");
  }
  if (rebuilt.from_branches > 0) print("From their branches: " + counted(rebuilt.from_branches, "record") + "\n");
  if (rebuilt.removed > 0) print("Removed, for having no branch: " + counted(rebuilt.removed, "record") + "\n");
  if (rebuilt.kept_as && !is_dry) print("Kept: what was left of the old log, on the branch " + *rebuilt.kept_as + "\n");
}

void print_repair(const repair::Repaired& repaired, bool is_dry) {
  for (const std::string& fault : repaired.faults.first) print("Found: " + printable(fault) + "\n");
  if (const uint64_t more = repaired.faults.count - repaired.faults.first.size(); more > 0)
    print("Found: " + counted(more, "more fault") + "\n");
  repaired.rebuilt ? print_rebuilding(*repaired.rebuilt, is_dry) : print("The log is sound\n");
  if (repaired.joined) print(std::string(is_dry ? "Would join" : "Joined") + " the store that is in the repository\n");
}

void print_repair_json(const std::optional<repair::Renewed>& renewed, const repair::Repaired& repaired) {
  const auto flag = [](bool is_so) { return is_so ? "true" : "false"; };
  const auto count = [](uint64_t number) { return static_cast<int64_t>(number); };
  std::string faults = renewed ? json_quote(printable(renewed->fault)) : "";
  for (const std::string& fault : repaired.faults.first)
    faults += (faults.empty() ? "" : ",") + json_quote(printable(fault));
  JsonLine line;
  line.raw("faults", "[" + faults + "]").raw("joined", flag(repaired.joined));
  if (renewed) {
    line.raw("state", JsonLine()
                          .number("changes", count(renewed->changes))
                          .raw("has_all", flag(renewed->has_all))
                          .text("kept_as", printable(renewed->kept_as.native()))
                          .object());
  }
  if (const std::optional<repair::Rebuilt>& rebuilt = repaired.rebuilt) {
    JsonLine log;
    log.number("revision", count(rebuilt->revision.number)).number("records", count(rebuilt->records));
    log.number("from_branches", count(rebuilt->from_branches)).number("removed", count(rebuilt->removed));
    log.number("last_read", count(rebuilt->last_read.number)).raw("keeps_past", flag(rebuilt->keeps_past));
    line.raw("log", log.text("kept_as", rebuilt->kept_as.value_or("")).object());
  }
  line.print();
}

void run_repair(Invocation& invocation) {
  const repair::Options options{.is_dry = invocation.line.has("dry-run"), .joins = invocation.line.has("join")};
  const auto [address, state_root] = invocation.location();
  const std::optional<repair::Renewed> renewed = repair::repair_local_state(address, state_root, options.is_dry);
  if (renewed && !invocation.wants_json()) print_renewal(*renewed, options.is_dry);

  // The log can't be looked at with a state that is still corrupt.
  const bool checks_log = !(renewed && options.is_dry);
  const repair::Repaired repaired =
      checks_log ? repair::repair_log(address, state_root, options, invocation.patience_if_asked())
                 : repair::Repaired();
  if (invocation.wants_json()) print_repair_json(renewed, repaired);
  if (checks_log && !invocation.wants_json()) print_repair(repaired, options.is_dry);

  if (!renewed && !repaired.rebuilt && !repaired.joined) return;
  if (options.is_dry) throw NotSo("nothing was changed; run it without --dry-run to repair that");
  Store& store = invocation.local_store();
  store.refresh(invocation.patience_if_asked());
  if (!store.is_attended()) invocation.publish_all();
  invocation.await_mounts(now());
}

}  // namespace

Command repair_command() {
  return {
      "repair",
      "",
      "Check the store, and rebuild a damaged log or local state",
      R"(It reads the whole log and every value. A damaged or missing log is rebuilt from what is left of it, what this
machine knows, and the records' branches; the old one is kept on another branch. It needs no password, and other
machines go on by themselves. A corrupt local state is replaced, keeping the unsent writes that can be read.
)",
      {{"dry-run", nullptr, "only say what is wrong and what would be done; exit with 1 if anything is", 'n'},
       {"join", nullptr, "accept another store that has taken this one's place in the repository"}},
      {"gitkv repair --dry-run", "gitkv -s gh:ann/store repair"},
      run_repair};
}

}  // namespace gitkv::tools
