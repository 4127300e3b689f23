#pragma once

#include <unordered_set>

#include "engine/react/options.h"
#include "engine/react/resumption.h"
#include "engine/react/settler.h"

namespace gitkv::react {

/// Keeps an instance's documents in line with the rules. A repair is only an offer: it stays pending until the log
/// shows it, and if the log shows something else, it is worked out anew. Any step that throws can be taken again.
class Repairer {
 public:
  Repairer(Store& store, const Rules& rules, const Options& options, const Departures& departures);

  /// Takes the last version of every document. Those changed since `resumption` are in doubt, with all that they touch.
  void resume(const std::vector<const Entry*>& latest, const Resumption& resumption, const Patience& patience);
  /// Takes the last version of each document that has changed since.
  void take(const std::vector<const Entry*>& latest, const Patience& patience);
  /// Works out the repairs for the documents in doubt, and reports their problems. False if none was in doubt.
  bool settle(const Patience& patience);
  /// Sends our pending repairs, each on condition that nothing it rests on has changed.
  void propose(const Patience& patience);

  /// The keys that `propose` would send.
  [[nodiscard]] std::unordered_set<Uuid> pending() const;
  /// Whether nothing is in doubt, pending in any instance, given up or unreadable for want of the password.
  [[nodiscard]] bool is_consistent() const;
  /// How many of our documents have rules that never settle, or a repair that the host rejects.
  [[nodiscard]] size_t given_up() const { return looping_.size() + rejected_.size(); }
  /// As Resumption::targets.
  std::vector<Uuid> targets();

  /// Our repairs that the log has shown. The caller resets them.
  struct Tally {
    uint64_t written = 0;
    uint64_t deleted = 0;
    /// Whether a repair of ours came too late.
    bool was_overtaken = false;
  } tally;

 private:
  [[nodiscard]] bool is_ours(const Document& document) const;
  void take(const Entry& entry, Content content);
  void expire();
  void recall_erased(const Resumption& resumption, DocumentSet& changed);
  /// Takes back the drafts of documents that another reactor keeps changing back.
  void stop_fights(Settlement& settlement);
  void report(const Document& document, std::vector<std::string> problems);
  /// Whether its draft is for us to send, and now.
  [[nodiscard]] bool is_due(const Document& document) const;

  Store& store_;
  const Rules& rules_;
  const Options& options_;
  Graph graph_;
  Deletions deletions_;
  ExpiryDay today_;
  /// If so, a run with the password has to look again at all that this one has seen.
  bool lacks_password_ = false;
  DocumentSet in_doubt_;
  Drafts pending_;
  std::vector<Document*> cascade_;
  /// How many derived versions each has had since a user last changed any document.
  std::unordered_map<Document*, int> rewrites_;
  std::unordered_map<const Document*, std::set<std::string>> reported_;
  std::unordered_set<const Document*> looping_;
  /// Those whose repair was turned down, and when to try again.
  std::unordered_map<const Document*, Instant> rejected_;
};

}  // namespace gitkv::react
