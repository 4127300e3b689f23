#pragma once

#include <memory>

namespace gitkv {

template <auto Release>
struct Releaser {
  template <typename Object>
  void operator()(Object* object) const {
    Release(object);
  }
};

/// Owns an object of a C library, and passes it to `Release` at the end.
template <typename Object, auto Release>
using Handle = std::unique_ptr<Object, Releaser<Release>>;

}  // namespace gitkv
