#include "engine/relay/ledger.h"

#include <algorithm>

#include "engine/log/slice.h"

namespace gitkv::relay {

void Ledger::catch_up(git::Remote& remote, const log::Position& tip, const Patience& patience) {
  if (reached_ && reached_->head.revision >= tip.head.revision) return;
  const auto size = [&] { return writers_.size() + refused_.size() + rejected_.size(); };
  // The log sheds old receipts, and so does a ledger that is read anew.
  constexpr size_t kGrowthMax = 200'000;
  if (size() > fresh_size_ + kGrowthMax) *this = {};

  if (reached_ && tip.head.previous == reached_->commit && tip.head.checkpoint() != tip.head.revision) {
    for (const log::Receipt& receipt : tip.head.receipts) add(receipt);
  } else {
    const log::Selection receipts_alone{.receipts = true, .only = std::set<Uuid>()};
    const log::Slice slice = reached_ ? log::Slice(remote, tip.commit, *reached_, receipts_alone, patience)
                                      : log::Slice(remote, tip.commit, Revision(), receipts_alone, patience);
    for (const log::Receipt& receipt : slice.outline().receipts) add(receipt);
    complete_after_ = std::max(complete_after_, slice.outline().receipts_after);
  }
  if (!reached_) fresh_size_ = size();
  reached_ = tip;
}

void Ledger::add(const log::Receipt& receipt) {
  Progress& progress = writers_[receipt.writer];
  progress = {std::max(progress.sequence, receipt.sequence), std::max(progress.revision, receipt.revision)};
  for (const uint64_t refused : receipt.refused) refused_.insert({receipt.writer, refused});
  for (const auto& [rejected, reason] : receipt.rejected) rejected_[{receipt.writer, rejected}] = reason;
}

bool Ledger::is_done(const WriteId& write) const {
  const auto found = writers_.find(write.writer);
  return found != writers_.end() && found->second.sequence >= write.sequence;
}

bool Ledger::may_have_forgotten(const std::string& writer, Revision seen) const {
  // An older run may have kept an earlier receipt of a writer whose last one is gone.
  const auto found = writers_.find(writer);
  return seen < complete_after_ && (found == writers_.end() || found->second.revision < complete_after_);
}

std::optional<std::string> Ledger::rejection(const WriteId& write) const {
  const auto found = rejected_.find(write);
  return found != rejected_.end() ? found->second : std::optional<std::string>();
}

}  // namespace gitkv::relay
