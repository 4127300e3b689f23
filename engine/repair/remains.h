#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/git/remote.h"
#include "engine/log/head.h"

namespace gitkv::repair {

/// A run has a line for each of its revisions, in one file.
constexpr Revision kRevisionMax{5'000'000};

/// What is wrong with a log, in words.
struct Faults {
  void add(std::string words);
  void add(const Faults& others);

  /// The first few.
  std::vector<std::string> first;
  uint64_t count = 0;
};

/// All that can still be read of a log. Where a reader gives up, this notes the fault and goes on.
struct Remains {
  /// Reads the commit `tip`, its ancestors and their runs. It throws if the repository is out of reach, or the log is
  /// of a later format, since neither is damage.
  static Remains read(git::Remote& remote, ObjectId tip, const Patience& patience);

  /// Adds what only `other` has, but not its faults.
  void absorb(Remains other);
  void set_time(Revision revision, Time time);
  /// Notes that something of `revision` is gone, or of some revision up to it.
  void lose(Revision revision, std::string words);

  /// The head with the highest revision; null if there is none.
  [[nodiscard]] const log::Head* newest() const;
  /// Whether the store can still be read as of each revision before `revision`.
  [[nodiscard]] bool is_whole_before(Revision revision) const;

  /// Each chain's come newest first.
  std::vector<log::Head> heads;
  std::map<Place, Entry> entries;
  /// From revision 1, with log::kLostTime for those that weren't read.
  std::vector<Time> times;
  std::vector<log::Receipt> receipts;
  std::optional<Revision> first_loss;
  Faults faults;
};

}  // namespace gitkv::repair
