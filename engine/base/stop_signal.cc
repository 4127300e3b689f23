#include "engine/base/stop_signal.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "engine/base/error.h"

namespace gitkv {

StopSignal::StopSignal() : event_(eventfd(0, EFD_CLOEXEC)) {
  if (event_.descriptor() < 0) throw_system_error("cannot make an event");
}

void StopSignal::raise() {
  raised_ = true;
  eventfd_write(event_.descriptor(), 1);
}

void StopSignal::rest(Duration duration) const {
  pollfd raised{event_.descriptor(), POLLIN, 0};
  const timespec limit = to_timespec(Time(duration));
  ppoll(&raised, 1, &limit, nullptr);
}

}  // namespace gitkv
