#pragma once

#include "engine/erasure/reports.h"
#include "engine/publish/publisher.h"
#include "engine/read/history_loader.h"

namespace gitkv::erasure {

/// Decides what to erase from the repository, and has it erased. Each decision is made anew on the revision that its
/// push must follow, so it can't overtake another writer.
class Collector {
 public:
  Collector(local::State& state, git::Remote& remote, publish::Publisher& publisher, read::HistoryLoader& history)
      : state_(state), remote_(remote), publisher_(publisher), history_(history) {}

  /// Removes the expired records with their history, and applies the retention. It goes by the earlier of our clock
  /// and the host's; if the host tells none it throws Fault::not_supported, unless it may `trust_clock`.
  Collected collect(bool trust_clock, const Patience& patience);
  /// Erases all of a key's versions but the present one, and those under its earlier names.
  Purged purge(const Key& key, const Patience& patience);
  /// Erases the plaintext versions of the keys that the head lists as newly encrypted, if it lists any.
  void erase_plaintext(const Patience& patience);

 private:
  Time safe_time(bool trust_clock, const Patience& patience);
  /// An ordinary revision, whose tombstones keep their expiry to say that they are yet to be erased.
  uint64_t remove_expired(ExpiryDay today, const Patience& patience);
  void apply_retention(const log::Head& head, Time time, publish::Proposal& proposal, const Patience& patience);
  void add_cleared_conflicts(const History& history, std::set<Uuid> names, std::map<Place, Entry>& erased);
  /// Adds the history of the records that `remove_expired` has removed.
  void add_removed(ExpiryDay today, log::Erasure& erasure, const Patience& patience);
  void add(const Entry& entry, log::Erasure& erasure);

  /// The versions of some keys, and of all that they were renamed from.
  using Lineage = std::map<Uuid, std::vector<Entry>>;
  Lineage read_lineage(const std::set<Uuid>& keys, const Patience& patience);
  static void add_earlier_names(const Lineage& lineage, const Uuid& uuid, std::map<Place, Entry>& erased);

  /// Returns whether the repository is one that we can prune.
  bool prune(bool thoroughly, const Patience& patience);

  local::State& state_;
  git::Remote& remote_;
  publish::Publisher& publisher_;
  read::HistoryLoader& history_;
};

}  // namespace gitkv::erasure
