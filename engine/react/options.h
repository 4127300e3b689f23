#pragma once

#include <functional>

#include <limits>
#include "engine/record/entry.h"

namespace gitkv::react {

/// One of several reactors that share the work.
struct Instance {
  [[nodiscard]] bool owns(const Uuid& uuid) const {
    // The same on every machine, as std::hash need not be.
    uint32_t number = 0;
    for (const unsigned char byte : uuid.key_commit.bytes().substr(0, sizeof number)) number = number << 8 | byte;
    return number % count == index;
  }

  uint32_t index = 0;
  uint32_t count = 1;
};

/// The instance's documents now agree with all changes up to `revision`.
struct Consistency {
  Revision revision;
  uint64_t written = 0;
  uint64_t deleted = 0;
  /// From the publishing of the first of those changes, or from the reactor's start, to that of the last repair.
  Duration took{};
};

struct Options {
  static constexpr Revision kNow{std::numeric_limits<uint64_t>::max()};

  Instance instance;
  /// Ends once it has caught up.
  bool once = false;
  /// Recomputes every document, not only those that changes have touched.
  bool all = false;
  /// Triggers start with the changes after this revision, wherever they stood.
  std::optional<Revision> triggers_since;
  /// How long a key must stay absent to count as deleted.
  Duration grace = std::chrono::seconds(2);
  /// How long it waits for a repository that is out of reach.
  Duration outage_max = Duration::max();

  /// Hears of each problem once. It is called from several threads.
  std::function<void(std::string_view)> warn;
  std::function<void(const Consistency&)> report;
};

}  // namespace gitkv::react
