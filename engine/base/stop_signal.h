#pragma once

#include <atomic>

#include "engine/base/file.h"

namespace gitkv {

/// Tells threads that rest between jobs to end.
class StopSignal {
 public:
  StopSignal();

  void raise();
  [[nodiscard]] bool is_raised() const { return raised_; }
  /// Returns early once it is raised.
  void rest(Duration duration) const;
  [[nodiscard]] Patience patience() const {
    return Patience([this] { return is_raised(); });
  }

 private:
  std::atomic<bool> raised_ = false;
  File event_;
};

}  // namespace gitkv
