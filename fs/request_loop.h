#pragma once

#include <atomic>
#include <cstdint>

#include "engine/base/file.h"

struct fuse_buf;
struct fuse_session;

namespace gitkv::fs {

/// Serves a session's requests on one thread, and passes that job to a new thread whenever a request has to wait.
///
/// Most requests take microseconds, far less than waking another thread does. libfuse's pool wakes a different one for
/// each, which halves the rate.
class RequestLoop {
 public:
  explicit RequestLoop(fuse_session* session);

  /// Returns once the session has ended and no request is under way: true after an unmount, false after a signal.
  bool run();
  /// Says that the calling thread's request is going to wait. One that doesn't say so holds up the others for 2 ms.
  void hand_over();

 private:
  /// Starts a thread to take over from the one whose turn it is.
  void replace(uint64_t turn);
  void serve(uint64_t turn);
  /// False if there is none yet.
  bool receive(fuse_buf& request);

  fuse_session* session_;
  File wake_watchdog_;
  File stop_;
  std::atomic<uint64_t> turn_ = 0;
  std::atomic<int> threads_ = 0;
  std::atomic<uint64_t> requests_ = 0;
  std::atomic<uint64_t> busy_turn_ = 0;  ///< The turn, while its thread is in a request.
  std::atomic<bool> is_watchdog_asleep_ = false;
};

}  // namespace gitkv::fs
