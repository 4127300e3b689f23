#include "fs/control.h"

#include <fcntl.h>

#include <algorithm>

#include "fs/filesystem.h"

namespace gitkv::fs {

void perform_sync(Store& store, SyncCall::Scope scope, Duration timeout, const Patience& patience) {
  if (scope == SyncCall::Scope::publish) return store.publish(patience.within(timeout));
  store.sync(patience.within(timeout));
  // That takes as long as the store is large, and each of its requests has a deadline.
  if (scope == SyncCall::Scope::sync_and_fetch_all) store.fetch_all(patience);
}

void answer_sync(Filesystem& filesystem, SyncCall& call, const Patience& patience) {
  Store& store = filesystem.volume.store;
  try {
    store.await_drafts();
    filesystem.files.require_closed_queued();
    constexpr int64_t kTimeoutMax = int64_t{1} << 40;
    perform_sync(store, call.scope,
                 std::chrono::milliseconds(std::clamp<int64_t>(call.timeout_milliseconds, 0, kTimeoutMax)), patience);
  } catch (const Error& error) {
    call.failed = true;
    call.fault = error.fault();
    std::string_view(error.what()).copy(call.message.data(), call.message.size() - 1);
  }
}

void call_sync(const Path& mount_point, SyncCall::Scope scope, Duration timeout) {
  SyncCall call{scope, std::chrono::ceil<std::chrono::milliseconds>(timeout).count()};
  if (ioctl(File(mount_point, O_RDONLY | O_DIRECTORY).descriptor(), kSyncIoctl, &call) != 0) {
    throw_system_error("the mount at " + printable(mount_point.native()) + " did not answer");
  }
  call.message.back() = '\0';
  if (call.failed) throw Error(call.fault, call.message.data());
}

}  // namespace gitkv::fs
