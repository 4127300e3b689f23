#include <fmt/core.h>

#include <array>

#include "mount-tools/invocation.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

namespace files = std::filesystem;

/// All that a build needs.
constexpr std::array kSourceParts{
    "CMakeLists.txt", "engine", "fs", "mount-tools", "packaging/build", "packaging/require", "packaging/packages.txt"};
constexpr const char* kTemplates = "packaging/workflows";

bool is_source(const Path& directory) { return exists(directory / kTemplates / "gitkv-apply.yml"); }

Path find_source(const std::optional<std::string>& named) {
  if (named && is_source(*named)) return files::canonical(*named);
  const Path built_in = files::read_symlink("/proc/self/exe").parent_path().parent_path();
  if (!named && is_source(built_in)) return built_in;
  throw UsageError(named ? printable(*named) + " is not gitkv's source tree"
                         : "the workflows build gitkv from its source tree; say where that is with --source");
}

void copy_into(const Path& from, const Path& to) {
  make_directories(to.parent_path());
  files::copy(from, to, files::copy_options::recursive | files::copy_options::overwrite_existing);
}

void run_workflows(Invocation& invocation) {
  const Path source = find_source(invocation.line.value("source"));
  const Path clone = invocation.line.argument(0).value_or(".");
  if (!exists(clone / ".git"))
    throw UsageError(printable(clone.native()) + " is not the top of a Git clone; clone the store, and name that");

  const Path copy = clone / ".github/gitkv";
  if (exists(copy) && !exists(copy / "action.yml"))
    throw Error(Fault::exists, printable(copy.native()) + " is in the way; move it");
  files::remove_all(copy);
  copy_into(source / kTemplates / "action.yml", copy / "action.yml");
  for (const char* part : kSourceParts) copy_into(source / part, copy / "source" / part);

  std::vector<std::string> names{"gitkv-apply.yml", "gitkv-gc.yml", "gitkv-rotate.yml"};
  if (invocation.line.has("redis")) names.emplace_back("gitkv-publisher.yml");
  for (const std::string& name : names) {
    const Path workflow = clone / ".github/workflows" / name;
    const bool is_kept = exists(workflow) && !invocation.line.has("force");
    if (!is_kept) copy_into(source / kTemplates / name, workflow);
    print(fmt::format("{} .github/workflows/{}\n", is_kept ? "Kept" : "Wrote", name));
  }
  print("Wrote .github/gitkv, which builds gitkv\nNow commit .github on the default branch, and push it\n");
}

}  // namespace

Command workflows_command() {
  return {
      "workflows",
      "[CLONE]",
      "Write the GitHub Actions files that publish for writers who can't push",
      R"(CLONE is a Git clone of the store, by default the present directory. It gets a workflow that applies dispatched
batches, one that runs gc daily, one that rotates monthly once it is given a token, and a copy of gitkv's source, which
they build once and cache. Run it again to upgrade that copy.
GitHub's terms restrict such use of its hosted runners: see docs/publishing.md.
)",
      {{"redis", nullptr, "add the workflow that keeps `gitkv publisher` running"},
       {"force", nullptr, "overwrite workflows that are already there"},
       {"source", "DIR", "gitkv's source tree, if this program wasn't built in it"}},
      {"gitkv workflows ~/store", "gitkv workflows --redis --source ~/src/gitkv"},
      run_workflows};
}

}  // namespace gitkv::tools
