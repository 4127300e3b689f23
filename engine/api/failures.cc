#include "engine/api/failures.h"

namespace gitkv {

Failure::Cause cause_of(Fault fault) {
  using Cause = Failure::Cause;
  switch (fault) {
      // clang-format off
    case Fault::no_store:    return Cause::no_store;
    case Fault::no_key:      return Cause::password;
    case Fault::denied:      return Cause::denied;
    case Fault::unreachable:
    case Fault::timed_out:
    case Fault::interrupted:
    case Fault::would_block: return Cause::unreachable;
    case Fault::refused:     return Cause::rejected;
    case Fault::pending:     return Cause::queued;
    case Fault::damaged:     return Cause::damaged;
    case Fault::no_space:
    case Fault::io:          return Cause::system;
    default:                 return Cause::invalid;
      // clang-format on
  }
}

}  // namespace gitkv
