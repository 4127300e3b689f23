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
  MountOptions options{.store = {.password = invocation.password}};
  for (auto [option, end] = line.options.equal_range("options"); option != end; ++option) options.add(option->second);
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
  fs::serve(store, point, options.mount, [&] { daemon ? daemon->detach() : void(); });
  constexpr int kLastAttempts = 4;
  store.publish(invocation.patience(), kLastAttempts);
}

}  // namespace

Command mount_command() {
  return {"mount",
          "[STORE] DIR",
          "Mount a store as a directory",
          R"(It returns once DIR is usable, and makes DIR and a local STORE if they are missing.

Mount options:
  ro                 read only
  names=uuid|keys    what `ls DIR` lists (uuid)
  max_age=TIME       how soon others' changes show (1s; 10s on github.com)
  cache_size=SIZE    the limit on cached values (1G)
  prefetch=SIZE      keep a store up to this size whole, for use offline (64M; 0 for none)
  password_file=PATH the store's password; else $GITKV_PASSWORD, $GITKV_PASSWORD_FILE, or a prompt
  publish=STRATEGY   direct, workflow, redis or webhook (as `gitkv config publish` says)
  read=hedged|race   ask the next source when one is late, or all at once (hedged)
  allow_other        let other users in, as far as the files' modes do
)",
          {{"options", "OPT,...", "mount options", 'o'}, {"foreground", nullptr, "stay in the foreground", 'f'}},
          {"gitkv mount ~/kv", "gitkv mount git@example.org:team/config.git ~/config -o names=keys",
           "GITKV_TOKEN=$(cat token) gitkv mount https://example.org/team/config.git ~/config -o ro"},
          run_mount};
}

}  // namespace gitkv::tools
