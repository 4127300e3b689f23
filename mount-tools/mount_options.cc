#include "mount-tools/mount_options.h"

#include <set>

#include "mount-tools/invocation.h"
#include "mount-tools/passwords.h"
#include "mount-tools/units.h"

namespace gitkv::tools {
namespace {

bool is_for_kernel(std::string_view name) {
  static const std::set<std::string_view> names{"ro",           "rw",    "allow_other", "allow_root",
                                                "auto_unmount", "exec",  "noexec",      "nosuid",
                                                "nodev",        "atime", "noatime",     "async"};
  return names.contains(name);
}

/// What fstab passes for its own use, and what would make no difference. Files from a repository are never setuid
/// programs or devices, whatever `suid` and `dev` say.
bool is_ignored(std::string_view name) {
  static const std::set<std::string_view> names{"",
                                                "defaults",
                                                "auto",
                                                "noauto",
                                                "user",
                                                "nouser",
                                                "users",
                                                "owner",
                                                "group",
                                                "nofail",
                                                "_netdev",
                                                "comment",
                                                "suid",
                                                "dev",
                                                "relatime",
                                                "nodiratime",
                                                "strictatime",
                                                "lazytime",
                                                "default_permissions"};
  return names.contains(name) || name.starts_with("x-");
}

fs::Names parse_names(std::string_view value) {
  if (value != "uuid" && value != "keys")
    throw UsageError("names= wants uuid or keys, not \"" + one_line(value) + "\"");
  return value == "keys" ? fs::Names::keys : fs::Names::uuid;
}

ReadMode parse_read_mode(std::string_view value) {
  if (value != "hedged" && value != "race")
    throw UsageError("read= wants hedged or race, not \"" + one_line(value) + "\"");
  return value == "race" ? ReadMode::race : ReadMode::hedged;
}

}  // namespace

MountOptions MountOptions::from(const CommandLine& line, const PasswordSource& password) {
  MountOptions options{.store = {.password = password}};
  for (auto [given, end] = line.options.equal_range(kMountOptionsOption.name); given != end; ++given)
    options.add(given->second);
  return options;
}

void MountOptions::add(std::string_view list) {
  while (!list.empty()) {
    std::string_view value = trim(take_until(list, ','));
    const std::string_view name = take_until(value, '=');
    if (name == "ro" || name == "rw") store.read_only = name == "ro";
    if (name == "names") {
      mount.names = parse_names(value);
    } else if (name == "read") {
      store.read = parse_read_mode(value);
    } else if (name == "max_age") {
      mount.upkeep.max_age = parse_duration(value, "max_age=");
    } else if (name == "password_file") {
      store.password = store_password(value);
    } else if (name == "cache_size") {
      store.cache_bytes = parse_size(value, "cache_size=");
    } else if (name == "prefetch") {
      mount.upkeep.prefetch_bytes = value == "off" ? 0 : parse_size(value, "prefetch=");
    } else if (name == "publish") {
      store.strategy = as_usage([&] { return relay::parse_strategy(value); });
    } else if (name == "remount") {
      throw UsageError("a mount's options can't be changed; unmount it, and mount it again");
    } else if (is_for_kernel(name) && value.empty()) {
      mount.kernel_options.emplace_back(name);
    } else if (!is_ignored(name)) {
      throw UsageError("there is no mount option " + one_line(name) + (is_for_kernel(name) ? " with a value" : "") +
                       "; see `gitkv mount --help`");
    }
  }
}

}  // namespace gitkv::tools
