#include "mount-tools/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

namespace gitkv::tools {
namespace {

constexpr const char* kClearLine = "\r\033[K";

}  // namespace

Progress::Progress(std::string activity, uint64_t total)
    : activity_(std::move(activity)), total_(total), visible_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (visible_) std::fputs(kClearLine, stderr);
}

void Progress::show(uint64_t done) {
  if (!visible_ || now() < next_drawing_) return;
  next_drawing_ = now() + std::chrono::milliseconds(100);
  constexpr uint64_t kWidth = 30;
  const std::string amount =
      total_ == 0 ? std::to_string(done)
                  : fmt::format("[{:{}}] {}%", std::string(std::min(done, total_) * kWidth / total_, '#'), kWidth,
                                std::min(done, total_) * 100 / total_);
  std::fputs(fmt::format("{}{} {}", kClearLine, activity_, amount).c_str(), stderr);
}

}  // namespace gitkv::tools
