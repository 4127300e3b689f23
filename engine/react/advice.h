#pragma once

#include "engine/react/rules.h"
#include "engine/store.h"

namespace gitkv::react {

/// What embedding one field saves and costs, going by the store and its history.
struct Advice {
  /// A rewrite has to be pushed, so it counts as this many lookups.
  static constexpr double kLookupsPerRewrite = 10;
  /// Past this, carrying a copy in every read costs more than the lookup that it saves.
  static constexpr uint64_t kCopyBytesMax = 4096;

  /// The lookups that one read of a holder is spared.
  [[nodiscard]] double lookups_saved() const;
  /// How many reads of the holders, for each time that a user writes one, pay for the rewrites.
  [[nodiscard]] double break_even() const;
  [[nodiscard]] bool is_too_large() const { return bytes > kCopyBytesMax * copies; }
  [[nodiscard]] bool is_worth_it(double reads_per_write) const;

  /// The collection that holds the copies, and where in its documents they are.
  std::string collection;
  std::string field;
  uint64_t holders = 0;
  /// The versions of them that users wrote.
  uint64_t holder_writes = 0;
  uint64_t copies = 0;
  uint64_t bytes = 0;
  /// How often the original has changed,
  uint64_t changes = 0;
  /// and how many documents that would rewrite, with the references as they are now.
  uint64_t rewrites = 0;
};

/// For each embedded field, those of reverse lists too, in the order of the rules. It writes nothing.
std::vector<Advice> advise(Store& store, const Rules& rules, const Patience& patience);

}  // namespace gitkv::react
