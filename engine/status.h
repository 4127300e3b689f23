#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/record/entry.h"

namespace gitkv {

/// The counts are this machine's; for the cache, and for git where it is the only source, they are this process's.
struct SourceHealth {
  std::string name;
  uint64_t requests = 0;
  uint64_t wins = 0;  ///< Requests whose answer was used.
  uint64_t values = 0;
  uint64_t failures = 0;
  std::optional<Duration> latency;  ///< The median, lately, for a small value.
  /// Until then it is asked last, or not at all.
  std::optional<Time> resting_until;
  std::optional<std::string> last_error;  ///< Until its next success.
};

/// The repository is out of reach, and what readers see is a cache's copy of a later revision than it has confirmed.
struct Stale {
  Revision revision;
  std::string source;
};

/// A change that the host turned down. It stays readable on this machine.
struct Rejection {
  Key key;
  std::string reason;
};

/// Throws Fault::refused, naming the first, unless there are none.
void throw_if_any(const std::vector<Rejection>& rejections);

/// Two machines changed `key` at once.
struct Conflict {
  Key key;
  /// Holds the value that lost, and can be read by its UUID; of kind lost_delete if a delete lost.
  Entry loser;
};

struct Status {
  std::string store;
  std::string state_directory;
  /// The daemon's, in a mount's status.
  std::optional<int> process;
  Revision revision;
  std::optional<Time> published;  ///< The revision's time.
  uint64_t records = 0;
  uint64_t bytes = 0;
  std::optional<Stale> stale;

  uint64_t queued = 0;  ///< Changes not yet in the repository.
  std::optional<Time> oldest_queued;
  std::vector<Rejection> rejected;
  std::vector<Conflict> conflicts;
  /// Why the last attempt to read the log or to publish failed; nothing once one has worked.
  std::optional<std::string> last_error;
  std::vector<SourceHealth> sources;

  [[nodiscard]] std::chrono::seconds queue_age() const {
    const Time time = wall_time();
    return std::chrono::floor<std::chrono::seconds>(time - std::min(time, oldest_queued.value_or(time)));
  }
};

/// What `.status` holds, and `gitkv status --json` prints.
std::string status_json(const Status& status);

}  // namespace gitkv
