#pragma once

#include <sys/ioctl.h>

#include <array>
#include <cstdint>

#include "engine/store.h"

namespace gitkv::fs {

struct Filesystem;

/// Asks a mount to sync, by an ioctl on its top directory. The daemon has the credentials; the command may not.
struct SyncCall {
  enum class Scope : uint32_t { publish, sync, sync_and_fetch_all };

  Scope scope = Scope::sync;
  int64_t timeout_milliseconds = 0;

  // The answer.
  bool failed = false;
  Fault fault = Fault::io;
  std::array<char, 2048> message{};
};

constexpr unsigned kSyncIoctl = _IOWR('K', 1, SyncCall);

/// Does what a call asks for, in this process.
void perform_sync(Store& store, SyncCall::Scope scope, Duration timeout, const Patience& patience);
/// The daemon's side: performs the call, and fills in its answer.
void answer_sync(Filesystem& filesystem, SyncCall& call, const Patience& patience);
/// The command's side: throws what the daemon threw.
void call_sync(const Path& mount_point, SyncCall::Scope scope, Duration timeout);

}  // namespace gitkv::fs
