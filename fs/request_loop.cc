#include "fs/request_loop.h"

#include <fcntl.h>
#include <fuse_lowlevel.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "engine/base/error.h"

namespace gitkv::fs {
namespace {

using namespace std::chrono_literals;

thread_local uint64_t own_turn = 0;

File new_event() {
  File event(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (event.descriptor() < 0) throw_system_error("cannot make an event");
  return event;
}

}  // namespace

RequestLoop::RequestLoop(fuse_session* session) : session_(session), wake_watchdog_(new_event()), stop_(new_event()) {
  fcntl(fuse_session_fd(session), F_SETFL, O_NONBLOCK);
}

bool RequestLoop::run() {
  // Signals come only while this thread sleeps, so none is missed; and the threads that it starts never get one.
  sigset_t all;
  sigset_t usual;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &usual);
  replace(0);
  for (uint64_t seen = 0; fuse_session_exited(session_) == 0;) {
    const uint64_t count = requests_;
    const bool has_moved = std::exchange(seen, count) != count;
    const uint64_t turn = turn_;
    if (!has_moved && busy_turn_ == turn) replace(turn);
    is_watchdog_asleep_ = !has_moved;
    const bool sleeps = !has_moved && requests_ == seen && busy_turn_ != turn_;
    const timespec tick = to_timespec(Time(1ms));
    pollfd woken{wake_watchdog_.descriptor(), POLLIN, 0};
    eventfd_t ignored = 0;
    if (ppoll(&woken, 1, sleeps ? nullptr : &tick, &usual) > 0) eventfd_read(woken.fd, &ignored);
  }
  eventfd_write(stop_.descriptor(), 1);
  Patience().await([&] { return threads_ == 0; });
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  pollfd device{fuse_session_fd(session_), 0, 0};
  return poll(&device, 1, 0) > 0 && (device.revents & POLLERR) != 0;
}

void RequestLoop::hand_over() {
  if (own_turn != 0) replace(own_turn);
}

void RequestLoop::replace(uint64_t turn) {
  constexpr int kThreadsMax = 2048;
  if (threads_ >= kThreadsMax || !turn_.compare_exchange_strong(turn, turn + 1)) return;
  ++threads_;
  try {
    std::thread(&RequestLoop::serve, this, turn + 1).detach();
  } catch (const std::system_error&) {
    // The one that was to be replaced goes on; if it has just ended, the watchdog tries again.
    --threads_;
    busy_turn_ = turn_ = turn;
  }
}

void RequestLoop::serve(uint64_t turn) {
  own_turn = turn;
  fuse_buf request{};
  while (turn_ == turn && fuse_session_exited(session_) == 0) {
    if (!receive(request)) continue;
    busy_turn_ = turn;
    ++requests_;
    if (is_watchdog_asleep_.exchange(false)) eventfd_write(wake_watchdog_.descriptor(), 1);
    fuse_session_process_buf(session_, &request);
    uint64_t expected = turn;
    busy_turn_.compare_exchange_strong(expected, 0);
  }
  free(request.mem);
  if (fuse_session_exited(session_) != 0) eventfd_write(wake_watchdog_.descriptor(), 1);
  --threads_;
}

bool RequestLoop::receive(fuse_buf& request) {
  // A busy program's next request comes sooner than a sleeping thread could be woken for it.
  constexpr Duration kSpin = 40us;
  for (const Instant end = now() + kSpin;; sched_yield()) {
    const int result = fuse_session_receive_buf(session_, &request);
    if (result > 0) return true;
    if (result != -EAGAIN && result != -EINTR) {
      fuse_session_exit(session_);
      return false;
    }
    if (now() >= end) break;
  }
  std::array<pollfd, 2> sources{{{fuse_session_fd(session_), POLLIN, 0}, {stop_.descriptor(), POLLIN, 0}}};
  poll(sources.data(), sources.size(), -1);
  return false;
}

}  // namespace gitkv::fs
