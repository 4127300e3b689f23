#pragma once

#include <memory>
#include <optional>

#include "engine/move/observer.h"
#include "mount-tools/output.h"
#include "mount-tools/progress.h"

namespace gitkv::tools {

/// Shows a move on standard error. Its progress bar is erased when the last copy of the result goes.
inline move::Observer move_progress() {
  struct Shown {
    std::optional<Progress> bar;
    std::pair<std::string, uint64_t> activity;
  };
  const auto shown = std::make_shared<Shown>();
  const auto show = [shown](std::string_view activity, uint64_t done, uint64_t total) {
    const std::pair current(std::string(activity), total);
    if (!shown->bar || shown->activity != current) shown->bar.emplace(current.first, total);
    shown->activity = current;
    shown->bar->show(done);
  };
  const auto tell = [shown](const std::string& notice) {
    shown->bar.reset();
    warn(notice);
  };
  return {show, tell};
}

}  // namespace gitkv::tools
