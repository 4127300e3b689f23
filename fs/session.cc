#include "fs/session.h"

#include <fcntl.h>
#include <fuse_lowlevel.h>
#include <unistd.h>

#include "engine/api/client.h"
#include "engine/base/handle.h"
#include "engine/base/signals.h"
#include "fs/filesystem.h"
#include "fs/request_loop.h"
#include "fs/watcher.h"

namespace gitkv::fs {
namespace {

static_assert(Client::kMountLag >= Leases::kTermWithMargin);

using Session = Handle<fuse_session, fuse_session_destroy>;

/// Runs `work`, and returns what libfuse and fusermount3 printed meanwhile.
std::string capture_errors(const std::function<void()>& work) {
  const File captured = File::in_memory();
  const File original(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
  dup2(captured.descriptor(), STDERR_FILENO);
  work();
  dup2(original.descriptor(), STDERR_FILENO);
  captured.rewind();
  return one_line(captured.read_rest());
}

Session mount(const Path& mount_point, const MountSettings& settings, FuseContext& context) {
  std::vector<std::string> wanted{"fsname=" + context.filesystem.volume.store.address().text, "subtype=gitkv",
                                  "default_permissions"};
  wanted.insert(wanted.end(), settings.kernel_options.begin(), settings.kernel_options.end());
  char* joined = nullptr;
  for (const std::string& option : wanted) fuse_opt_add_opt_escaped(&joined, option.c_str());
  const Handle<char, free> options(joined);
  fuse_args arguments{};
  for (const char* argument : {"gitkv", "-o", static_cast<const char*>(joined)}) fuse_opt_add_arg(&arguments, argument);

  Session session;
  const std::string errors = capture_errors([&] {
    session.reset(fuse_session_new(&arguments, &fuse_operations(), sizeof(fuse_lowlevel_ops), &context));
    if (session && fuse_session_mount(session.get(), mount_point.c_str()) != 0) session.reset();
  });
  fuse_opt_free_args(&arguments);
  if (!session) {
    throw Error(Fault::io, "cannot mount at " + printable(mount_point.native()) + ": " + errors +
                               "; check that fuse3 is installed and that this user may write to that directory");
  }
  return session;
}

}  // namespace

void require_fuse() {
  if (access("/dev/fuse", R_OK | W_OK) == 0) return;
  if (errno == ENOENT) {
    throw Error(Fault::io,
                "/dev/fuse is missing; run `sudo modprobe fuse`, or start the container with "
                "`--device /dev/fuse --cap-add SYS_ADMIN`");
  }
  throw Error(Fault::io, "this user may not use /dev/fuse; run `sudo chmod 666 /dev/fuse`");
}

void serve(Store& store, const Path& mount_point, const MountSettings& settings, const std::function<void()>& mounted,
           const std::function<void()>& unmounted) {
  Filesystem filesystem(store, settings.names);
  FuseContext context{filesystem, nullptr, settings.upkeep.report};
  const Session session = mount(mount_point, settings, context);
  context.session = session.get();
  RequestLoop loop(session.get());
  context.loop = &loop;
  Handle<fuse_session, fuse_session_unmount> unmount(session.get());
  fuse_set_signal_handlers(session.get());
  Handle<fuse_session, fuse_remove_signal_handlers> signal_handlers(session.get());

  std::optional<Watcher> watcher;
  {
    const SignalsBlocked blocked;
    store.start_upkeep(settings.upkeep);
    // Attributes only: dropping pages would wait for reads that may be waiting for the network. The kernel drops
    // them itself when it sees the new size.
    watcher.emplace(filesystem.volume, [&](NodeId id) { fuse_lowlevel_notify_inval_inode(session.get(), id, -1, 0); });
  }
  mounted();
  const bool was_unmounted = loop.run();
  watcher.reset();
  unmount.reset();
  // After a signal, a file that is still open may be half written; only its draft, if it has one, is queued.
  if (was_unmounted) filesystem.files.release_all();
  store.stop_upkeep();
  unmounted();
}

}  // namespace gitkv::fs
