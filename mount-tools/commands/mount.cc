#include <syslog.h>
#include <unistd.h>

#include <csignal>

#include "mount-tools/daemon.h"
#include "mount-tools/invocation.h"
#include "mount-tools/mount_options.h"
#include "mount-tools/output.h"

namespace gitkv::tools {
namespace {

using namespace std::chrono_literals;

/// Throws unless a store can be mounted at `point`, which need not exist. It clears a dead mount that a crash left.
void check_mount_point(const Path& point, const Address& address, const Path& state_root) {
  const std::string shown = printable(point.native());
  if (const std::optional<Mounted> mounted = Mounted::at(point); mounted && mounted->is_gitkv() && mounted->is_dead()) {
    mounted->unmount();
  } else if (mounted) {
    throw Error(Fault::exists, shown + " is in use: " + printable(mounted->source) + " is already mounted there; " +
                                   (mounted->is_gitkv() ? "run `gitkv unmount " + shown + "`" : "unmount that") +
                                   ", or choose another directory");
  }
  // The daemon would be waiting for itself.
  if (is_within(real_path(state_root), point)) {
    throw Error(Fault::invalid,
                "the local state would be inside the mount point; set GITKV_STATE_DIR to a place outside " + shown);
  }
  if (address.scheme == Address::Scheme::local && (is_within(address.path, point) || is_within(point, address.path))) {
    throw Error(Fault::invalid,
                "the store and the mount point can't be one inside the other; choose another directory than " + shown);
  }
  if (exists(point) && !(is_directory(point) && std::filesystem::is_empty(point))) {
    throw Error(Fault::not_empty,
                shown + " is in use: a mount would hide what is there; choose an empty or new directory");
  }
}

void read_for_the_first_time(Store& store, bool may_create) {
  try {
    if (may_create && store.create({})) warn("created a store at " + store.address().text);
  } catch (const Error& error) {
    if (error.fault() != Fault::denied) throw;
    // Its records can still be read, if it has any.
    if (!store.has_records({})) throw;
  }
  store.refresh({});
}

void connect(Store& store, bool may_create) {
  try {
    if (!store.is_known()) return read_for_the_first_time(store, may_create);
    // Long enough to hear of a bad token, and short enough for a mount without a network.
    store.refresh(Patience(1500ms));
  } catch (const Error& error) {
    if (!is_passing(error) || !store.is_known()) throw;
    if (error.fault() != Fault::timed_out) warn(std::string("working offline for now: ") + error.what());
  }
}

void run_mount(Invocation& invocation) {
  const CommandLine& line = invocation.line;
  MountOptions options = MountOptions::from(line, invocation.password);
  const std::optional<std::string> named =
      line.arguments.size() == 2 ? line.arguments.front() : invocation.named_store();
  const Address address = named ? Address::parse(*named) : Store::default_address();
  const Path point = real_path(line.arguments.back());
  fs::require_fuse();
  check_mount_point(point, address, options.store.state_root);

  std::optional<Daemon> daemon;
  if (!line.has("foreground")) daemon.emplace();
  std::filesystem::current_path("/");
  std::signal(SIGPIPE, SIG_IGN);
  openlog("gitkv", LOG_PID, LOG_DAEMON);
  options.mount.upkeep.report = [&](const std::string& failure) {
    daemon ? syslog(LOG_WARNING, "%s: %s", point.c_str(), failure.c_str()) : warn(failure);
  };

  Store store(address, options.store);
  // With a password, the user means a store that exists.
  connect(store, !options.store.read_only && !options.store.password.is_given);
  store.unlock();
  make_directories(point);
  const auto send_the_rest = [&] {
    constexpr int kLastAttempts = 4;
    std::signal(SIGINT, SIG_DFL);
    store.publish(invocation.patience(), kLastAttempts);
  };
  fs::serve(
      store, point, options.mount, [&] { daemon ? daemon->detach() : void(); }, send_the_rest);
}

}  // namespace

Command mount_command() {
  static const std::string details =
      "It returns once DIR is usable, and makes DIR and a local STORE if they are missing.\n\n" +
      std::string(kMountOptionsHelp);
  return {"mount",
          "[STORE] DIR",
          "Mount a store as a directory",
          details,
          {kMountOptionsOption, {"foreground", nullptr, "stay in the foreground", 'f'}},
          {"gitkv mount ~/kv", "gitkv mount git@example.org:team/config.git ~/config -o names=keys",
           "GITKV_TOKEN=$(cat token) gitkv mount https://example.org/team/config.git ~/config -o ro"},
          run_mount};
}

}  // namespace gitkv::tools
