#include "fs/control.h"
#include "mount-tools/daemon.h"
#include "mount-tools/invocation.h"

namespace gitkv::tools {
namespace {

void run_unmount(Invocation& invocation) {
  const std::string& directory = invocation.line.arguments[0];
  const std::optional<Mounted> mounted = Mounted::at(directory);
  if (!mounted || !mounted->is_gitkv()) {
    throw Error(Fault::invalid, printable(directory) + " is not a gitkv mount; `findmnt -t fuse.gitkv` lists them");
  }
  invocation.use(*mounted);
  const std::optional<Mounted::Daemon> daemon = mounted->daemon();
  std::optional<Error> unsent;
  try {
    if (daemon) fs::call_sync(mounted->point, fs::SyncCall::Scope::publish, invocation.timeout());
  } catch (const Error& error) {
    if (error.fault() != Fault::pending) throw;
    unsent = error;
  }
  mounted->unmount();
  if (unsent) throw Error(Fault::pending, std::string("unmounted, but ") + unsent->what());

  // The daemon sends what was written since; we send what a dead one left.
  if (daemon) await_exit(daemon->process, invocation.patience());
  Store& store = invocation.local_store();
  store.publish(invocation.patience());
  throw_if_any(store.rejections());
}

}  // namespace

Command unmount_command() {
  return {"unmount",
          "DIR",
          "Send what is queued, and unmount",
          "What can't be sent within --timeout stays queued for the next mount or command, and the exit code is 4.\n",
          {},
          {"gitkv unmount ~/kv"},
          run_unmount};
}

}  // namespace gitkv::tools
