#include "mount-tools/mount_table.h"

#include <fcntl.h>
#include <mntent.h>
#include <sys/statfs.h>

#include <algorithm>

#include "engine/base/handle.h"
#include "engine/base/process.h"
#include "engine/record/json_value.h"
#include "fs/session.h"

namespace gitkv::tools {

Path real_path(const Path& path) {
  const Path absolute = std::filesystem::absolute(path);
  std::error_code error;
  Path real = std::filesystem::canonical(absolute, error);
  if (!error || !absolute.has_relative_path()) return real;
  if (!absolute.has_filename()) return real_path(absolute.parent_path());
  real = (real_path(absolute.parent_path()) / absolute.filename()).lexically_normal();
  return real.has_filename() ? real : real.parent_path();
}

bool is_within(const Path& path, const Path& directory) {
  return std::mismatch(directory.begin(), directory.end(), path.begin(), path.end()).first == directory.end();
}

std::optional<Mounted> Mounted::containing(const Path& path) {
  const Path real = real_path(path);
  std::optional<Mounted> deepest;
  const Handle<FILE, endmntent> table(setmntent("/proc/self/mounts", "re"));
  while (const mntent* line = table ? getmntent(table.get()) : nullptr) {
    if (is_within(real, line->mnt_dir) && (!deepest || is_within(line->mnt_dir, deepest->point))) {
      deepest = {line->mnt_dir, line->mnt_fsname, line->mnt_type};
    }
  }
  return deepest;
}

std::optional<Mounted> Mounted::at(const Path& path) {
  std::optional<Mounted> mounted = containing(path);
  return mounted && mounted->point == real_path(path) ? mounted : std::nullopt;
}

bool Mounted::is_gitkv() const { return type == fs::kFilesystemType; }

bool Mounted::is_dead() const {
  struct statfs ignored {};
  return statfs(point.c_str(), &ignored) != 0 && (errno == ENOTCONN || errno == ECONNABORTED);
}

std::optional<Mounted::Daemon> Mounted::daemon() const {
  if (is_dead()) return std::nullopt;
  const JsonValue status = JsonValue::parse(File(point / ".status", O_RDONLY).read_rest(), 8);
  const JsonValue* process = status.find("pid");
  const JsonValue* directory = status.find("state_directory");
  const JsonValue* error = status.find("last_error");
  if (process == nullptr || directory == nullptr || error == nullptr) return std::nullopt;
  return Daemon{std::stoi(process->text), Path(directory->text).parent_path(),
                error->type == JsonValue::Type::string ? error->text : std::optional<std::string>()};
}

void Mounted::unmount() const {
  const Exit exit = run({.arguments = {"fusermount3", is_dead() ? "-uz" : "-u", point}}, {});
  if (exit.status == 0) return;
  const std::string shown = printable(point.native());
  if (contains(exit.errors, "busy")) {
    throw Error(Fault::io, shown + " is in use; close its files and leave it (`fuser -vm " + shown + "` says who)");
  }
  throw Error(Fault::io, "cannot unmount " + shown + ": " + one_line(exit.errors));
}

}  // namespace gitkv::tools
