#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace gitkv::move {

/// Hears how a move is going.
struct Observer {
  /// A total of 0 means that it is unknown.
  std::function<void(std::string_view activity, uint64_t done, uint64_t total)> progress;
  /// Something that the user should know, and that doesn't stop the move.
  std::function<void(const std::string&)> notice;
};

}  // namespace gitkv::move
