#pragma once

#include <cstdint>
#include <string>

#include "engine/base/time.h"

namespace gitkv::tools {

/// A progress bar on standard error, if that is a terminal. It is erased at the end.
class Progress {
 public:
  /// A total of 0 means that it is unknown.
  Progress(std::string activity, uint64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  [[nodiscard]] bool is_visible() const { return visible_; }
  void show(uint64_t done);

 private:
  std::string activity_;
  uint64_t total_;
  bool visible_;
  Instant next_drawing_;
};

}  // namespace gitkv::tools
