#pragma once

#include "engine/base/backoff.h"
#include "engine/react/repairer.h"
#include "engine/react/triggers.h"

namespace gitkv::react {

/// What a reactor knows of the store, from one whole listing until history is erased. Any step that throws can be taken
/// again.
class Session {
 public:
  /// Without `runs_triggers`, it only repairs.
  Session(Store& store, const Rules& rules, const Options& options, Resumption start, std::vector<Key> announced,
          bool runs_triggers);
  /// For the next session: the documents whose end triggers have yet to hear of.
  std::vector<Key> announced();

  /// `asked` is when the look began that brought it.
  void hear(Store::News news, Instant asked);
  /// Acts on all that it has heard. Returns whether it sent repairs, which the log should now show.
  bool act(const Patience& patience);

  /// Whether it has something left to do, even if no more news comes.
  bool is_busy();
  /// Throws Fault::refused if it has given something up.
  void require_success();
  /// Where another session would go on from.
  const Resumption& resumption();

 private:
  /// Repairs that were sent in vain, since they rest on another instance's.
  [[nodiscard]] size_t left_to_others() const;
  void take_inbox(const Patience& patience);
  void resume(const Patience& patience);
  void report_consistency(Time reached);

  Store& store_;
  const Options& options_;
  std::string fingerprint_;
  Resumption resumption_;
  std::vector<Key> announced_;
  Departures departures_;
  Repairer repairer_;
  std::optional<Triggers> triggers_;

  bool has_resumed_ = false;
  Revision heard_;
  ExpiryDay heard_on_;
  /// What has been released, and not yet taken in.
  std::vector<Entry> inbox_;
  /// All changes up to this revision have been taken in.
  Revision taken_;
  /// The same, key by key.
  TriggerProgress taken_by_key_;

  Backoff resend_backoff_{std::chrono::seconds(1), std::chrono::minutes(1)};
  Instant resend_at_;
  Instant settled_at_;
  /// While a load is arriving in several pushes, it is only read.
  Instant loading_since_;
  Instant loading_until_;
  bool is_loading_ = false;
  /// When the first change was published that hasn't been reported as dealt with.
  std::optional<Time> behind_since_ = wall_time();
  /// When repairs were sent, until the next look at the log.
  std::optional<Time> sent_at_;
};

}  // namespace gitkv::react
