#include "engine/move/rotate.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/github/repository.h"
#include "mount-tools/invocation.h"
#include "mount-tools/move_progress.h"

namespace gitkv::tools {
namespace {

move::RotateOptions options_in(const CommandLine& line) {
  move::RotateOptions options{.accepts_losses = line.has("force"), .deletes = line.has("delete-old")};
  for (auto [option, end] = line.options.equal_range("secret"); option != end; ++option) {
    std::string name = option->second;
    if (!std::ranges::all_of(name, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }))
      throw UsageError("--secret takes only a name; the value goes in the environment variable of that name");
    const std::optional<std::string> value = environment(name.c_str());
    if (!value) throw UsageError("--secret needs the value in the environment variable " + name);
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
    options.secrets[name] = *value;
  }
  return options;
}

void compact(Invocation& invocation, Store& store) {
  const uint64_t before = move::disk_bytes(store.address());
  const bool is_dry = invocation.line.has("dry-run");
  if (!is_dry) move::compact(store, invocation.patience_if_asked());
  const uint64_t after = move::disk_bytes(store.address());
  if (invocation.wants_json()) {
    return JsonLine()
        .number("bytes_before", static_cast<int64_t>(before))
        .number("bytes_after", static_cast<int64_t>(after))
        .print();
  }
  const std::string place = printable(store.address().text);
  print(is_dry ? fmt::format("Would repack and prune {}, whose objects take {}\n", place, counted(before, "byte"))
               : fmt::format("Repacked and pruned {}: from {} to {}\n", place, before, counted(after, "byte")));
}

void print_plan(const Invocation& invocation, const move::Plan& plan, const move::RotateOptions& options) {
  if (invocation.wants_json()) {
    std::string losses;
    for (const std::string& loss : plan.losses)
      losses += (losses.empty() ? "" : ",") + JsonLine().text("what", loss).object();
    return JsonLine()
        .text("repository", plan.repository)
        .text("visibility", plan.visibility)
        .text("default_branch", plan.default_branch)
        .number("refs", static_cast<int64_t>(plan.refs))
        .raw("losses", "[" + losses + "]")
        .raw("resumes", plan.resumes ? "true" : "false")
        .print();
  }
  print(fmt::format(R"({1} {0}:
  1. Freeze the store; reads go on, and writes queue
  2. Copy {2} to a new {3} repository, with the default branch {4}, and check them
  3. Rename the old repository, and give the new one its name
  4. Thaw the store
  5. {5} the old repository
)",
                    printable(plan.repository), plan.resumes ? "Would go on with the rotation of" : "Would rotate",
                    counted(plan.refs, "ref"), printable(plan.visibility), printable(plan.default_branch),
                    options.deletes ? "Read the new one back, and delete" : "Archive"));
  for (const std::string& loss : plan.losses) print("The new repository would lack " + loss + "\n");
}

void report(const Invocation& invocation, const std::string& outcome, const char* role, const move::Leftover& left) {
  const std::string name = printable(left.repository);
  if (invocation.wants_json()) {
    JsonLine line;
    (name.empty() ? line.raw("leftover", "null") : line.text("leftover", name))
        .raw("deleted", left.is_deleted ? "true" : "false")
        .print();
  } else {
    print(outcome + "\n");
    if (left.is_deleted) print(fmt::format("Deleted the {} repository, {}\n", role, name));
    if (!left.is_deleted && !name.empty())
      print(fmt::format("The {} repository is {}; delete it on GitHub when you no longer need it\n", role, name));
  }
  if (left.obstacle) throw Error(Fault::refused, name + " is not deleted: " + *left.obstacle);
}

void run_rotate(Invocation& invocation) {
  const CommandLine& line = invocation.line;
  if (line.has("abort") && line.has("dry-run")) throw UsageError("--abort can't go with --dry-run");
  const move::RotateOptions options = options_in(line);
  Store& store = invocation.local_store();
  const bool is_local = store.address().scheme == Address::Scheme::local;
  if (!is_local && !github::Repository::at(store.address())) {
    throw Error(Fault::not_supported,
                "only a store on GitHub or on this machine can be rotated; run `git gc` on its "
                "host, or `gitkv copy` it to a new repository");
  }
  store.refresh(invocation.patience());
  if (is_local && line.has("abort")) throw UsageError("a local store has no rotation to call off");
  if (is_local) return compact(invocation, store);

  // An interrupt leaves time to thaw the store.
  const Patience patience =
      line.has("timeout") ? until_interrupted().within(invocation.timeout()) : until_interrupted();
  if (line.has("dry-run")) {
    const move::Plan plan = move::plan_rotation(store, options, move_progress(), patience);
    print_plan(invocation, plan, options);
    return move::require_acceptable(plan, options);
  }
  if (line.has("abort")) {
    const std::optional<move::Leftover> left = move::abort_rotation(store, options, move_progress(), patience);
    return report(invocation, left ? "Called off the rotation, and thawed the store" : "No rotation is under way",
                  "unfinished", left.value_or(move::Leftover()));
  }
  const move::Leftover left = move::rotate(store, options, move_progress(), patience);
  report(invocation, "Rotated " + printable(store.address().text), "old", left);
}

}  // namespace

Command rotate_command() {
  return {
      "rotate",
      "",
      "Shed the erased data that the repository still holds",
      R"(On GitHub it freezes the store, copies it to a new repository, swaps the names, and thaws it. Readers go on, and
writers queue. If it is cut short, run it again, on any machine. The token must be able to create and rename
repositories. A local store is repacked and pruned.
)",
      {{"dry-run", nullptr, "show the plan, and change nothing"},
       {"delete-old", nullptr, "delete the old repository, or the copy of a rotation that is called off"},
       {"force", nullptr, "go on although issues, releases, forks, secrets or the like stay behind"},
       {"secret", "NAME", "give the new repository this Actions secret, from $NAME; may be repeated"},
       {"abort", nullptr, "call off a rotation that has stopped, and thaw the store"}},
      {"gitkv -s gh:ann/store rotate --dry-run", "gitkv -s gh:ann/store rotate --delete-old"},
      run_rotate};
}

}  // namespace gitkv::tools
