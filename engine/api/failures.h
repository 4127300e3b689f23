#pragma once

#include "engine/base/error.h"
#include "engine/include/gitkv/gitkv.h"

namespace gitkv {

Failure::Cause cause_of(Fault fault);

/// Runs `work`, and makes an Error from it the Failure that the library's users know.
template <typename Work>
auto with_failures(const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Failure(cause_of(error.fault()), error.what());
  }
}

}  // namespace gitkv
