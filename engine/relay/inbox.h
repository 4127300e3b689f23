#pragma once

#include <functional>

#include "engine/publish/committer.h"
#include "engine/relay/planner.h"

namespace gitkv {
struct Parts;
}

namespace gitkv::relay {

/// Drains parcels into the repository in few pushes, and finds the write to blame when the host turns one down. It is
/// for one thread.
class Inbox {
 public:
  /// `take_arrivals` gives the parcels that have come since it was last called.
  Inbox(Parts& parts, std::function<Parcels()> take_arrivals);

  [[nodiscard]] bool is_empty() const { return parcels_.empty(); }

  struct Step {
    /// False if no write can go until another parcel comes, or another publisher pushes.
    bool was_busy = false;
    size_t writes_published = 0;
  };
  /// Tries one push. Throws at a failure that only time can mend.
  Step step(const Patience& patience);

  /// Takes out the parcels that are done with, and those that were held before `held_before`, with their outcomes set.
  Parcels take_finished(Instant held_before);

 private:
  std::optional<publish::Proposal> propose(const log::Head& head, Plan& plan, const Patience& patience);
  void after_refusal(const Plan& plan, const Error& error, const Patience& patience);
  void catch_up(const Patience& patience);

  Parts& parts_;
  std::function<Parcels()> take_arrivals_;
  Ledger ledger_;
  Parcels parcels_;

  publish::BatchSizer sizer_;
  int failures_ = 0;  ///< In a row, at the present size.
  /// The host took an empty revision after refusing a plan that starts with this write.
  std::optional<WriteId> probed_for_;
};

}  // namespace gitkv::relay
