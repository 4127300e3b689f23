#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/git/address.h"
#include "engine/repair/remains.h"

namespace gitkv::repair {

struct Options {
  /// Changes nothing, and reports what would be done.
  bool is_dry = false;
  /// Lets this machine give up the store that it knows, for another that is now in the repository.
  bool joins = false;
};

/// The log that replaces a damaged one.
struct Rebuilt {
  Revision revision;
  uint64_t records = 0;
  /// The records whose branches say more than the log could, and those that no longer have one.
  uint64_t from_branches = 0;
  uint64_t removed = 0;
  /// The last revision whose head could be read; 0 if none could, and so the settings and the store's id are new.
  Revision last_read;
  std::map<std::string, std::string> settings;
  /// Whether the store can still be read as of earlier revisions.
  bool keeps_past = false;
  /// The branch that has the damaged log, if there was one.
  std::optional<std::string> kept_as;
};

struct Repaired {
  Faults faults;
  /// Nothing if the log is sound.
  std::optional<Rebuilt> rebuilt;
  bool joined = false;
};

/// Checks the whole log and every value that it names. If anything is wrong, it pushes a new log, made of what can
/// still be read, what this machine knows, and the records' branches. It needs no password, and machines that knew the
/// store go on by themselves.
Repaired repair_log(const Address& address, const Path& state_root, const Options& options, const Patience& patience);

}  // namespace gitkv::repair
