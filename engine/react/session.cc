#include "engine/react/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace gitkv::react {
namespace {

/// Each key's last entry.
std::vector<const Entry*> latest_of(const std::vector<Entry>& entries) {
  std::vector<const Entry*> latest;
  std::unordered_set<Uuid> seen;
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    if (seen.insert(entry->key.uuid()).second) latest.push_back(&*entry);
  }
  std::ranges::reverse(latest);
  return latest;
}

}  // namespace

Session::Session(Store& store, const Rules& rules, const Options& options, Resumption start, std::vector<Key> announced,
                 bool runs_triggers)
    : store_(store),
      options_(options),
      fingerprint_(rules.fingerprint),
      resumption_(std::move(start)),
      announced_(std::move(announced)),
      departures_(rules, options.grace),
      repairer_(store, rules, options, departures_) {
  if (runs_triggers) triggers_.emplace(store, rules, options);
}

void Session::hear(Store::News news, Instant asked) {
  // Half of a load would be repaired only to be repaired again, in pushes that race with the rest of it.
  constexpr Duration kNextPushWait = std::chrono::seconds(5);
  constexpr Duration kLoadWaitMax = std::chrono::minutes(1);
  if (news.revision != heard_) {
    if (now() >= loading_until_) loading_since_ = now();
    loading_until_ = news.is_cut ? std::min(now() + kNextPushWait, loading_since_ + kLoadWaitMax) : Instant();
  }
  heard_ = news.revision;
  heard_on_ = ExpiryDay::of(store_.exact_time() - (now() - asked));
  departures_.add(std::move(news), asked);
}

bool Session::act(const Patience& patience) {
  // Reading may outlast the wait, and the log is then looked at once more.
  is_loading_ = now() < loading_until_;
  take_inbox(patience);
  if (is_loading_) return false;
  if (repairer_.settle(patience)) {
    resend_backoff_.reset();
    resend_at_ = {};
    settled_at_ = now();
  }
  const std::unordered_set<Uuid> pending = repairer_.pending();
  if (pending.empty()) report_consistency(wall_time());
  // If the log shows no sign of what was sent, it rests on something that may be long in coming.
  const bool sends = !pending.empty() && now() >= resend_at_;
  if (triggers_) {
    triggers_->release(sends ? pending : std::unordered_set<Uuid>());
    triggers_->tick();
  }
  if (!sends) return false;
  repairer_.propose(patience);
  sent_at_ = wall_time();
  resend_at_ = now() + resend_backoff_.next();
  return true;
}

void Session::take_inbox(const Patience& patience) {
  std::ranges::move(departures_.release(), std::back_inserter(inbox_));
  if (has_resumed_) {
    repairer_.take(latest_of(inbox_), patience);
    // Under a steady stream of changes there is always more to do, and yet each lot of them gets done.
    if (sent_at_ && !repairer_.tally.was_overtaken && repairer_.pending().empty()) report_consistency(*sent_at_);
    repairer_.tally.was_overtaken = false;
    sent_at_.reset();
    for (const Entry& entry : inbox_) {
      if (triggers_) triggers_->add(entry);
      if (!entry.derived && !behind_since_) behind_since_ = entry.published;
    }
  } else {
    resume(patience);
  }
  if (triggers_) triggers_->expire(heard_on_);
  inbox_ = {};
  taken_by_key_ = {heard_, departures_.held_after(), heard_on_};
  taken_ = heard_;
  for (const auto& [uuid, revision] : taken_by_key_.behind) taken_ = std::min(taken_, revision);
}

void Session::resume(const Patience& patience) {
  // The listing has only a deletion for a key that is in the middle of a save.
  const std::vector<Entry> stand_ins = departures_.stand_ins(store_, patience);
  inbox_.insert(inbox_.end(), stand_ins.begin(), stand_ins.end());
  const std::vector<const Entry*> latest = latest_of(inbox_);
  repairer_.resume(latest, resumption_, patience);
  if (triggers_) triggers_->resume(latest, resumption_.triggers, departures_, patience);
  // The erasure may have left nothing of a document, not even its deletion.
  std::unordered_set<Uuid> listed;
  for (const Entry* entry : latest) listed.insert(entry->key.uuid());
  const std::map<Uuid, Revision> held = departures_.held_after();
  for (const Key& key : std::exchange(announced_, {})) {
    if (!listed.contains(key.uuid()) && !held.contains(key.uuid())) triggers_->add_erased(key, heard_);
  }
  has_resumed_ = true;
}

void Session::report_consistency(Time reached) {
  Repairer::Tally& tally = repairer_.tally;
  if ((!behind_since_ && tally.written + tally.deleted == 0) || repairer_.given_up() > 0) return;
  const Duration took = reached - std::min(reached, behind_since_.value_or(reached));
  options_.report({taken_, std::exchange(tally.written, 0), std::exchange(tally.deleted, 0), took});
  behind_since_.reset();
}

size_t Session::left_to_others() const { return options_.instance.count > 1 ? repairer_.pending().size() : 0; }

std::vector<Key> Session::announced() { return triggers_ && has_resumed_ ? triggers_->announced() : announced_; }

bool Session::is_busy() {
  constexpr Duration kOthersTimeMax = std::chrono::seconds(3);
  const bool awaits_others = left_to_others() > 0 && now() < settled_at_ + kOthersTimeMax;
  return !has_resumed_ || is_loading_ || awaits_others || departures_.is_waiting() ||
         (triggers_ && triggers_->is_busy());
}

void Session::require_success() {
  if (const size_t count = left_to_others(); count > 0)
    throw Error(Fault::refused,
                fmt::format("{} of the repairs must wait for another instance; run this one again after it", count));
  if (const size_t count = repairer_.given_up(); count > 0)
    throw Error(Fault::refused, fmt::format("{} of the documents could not be repaired", count));
  if (const size_t count = triggers_ ? triggers_->stuck() : 0; count > 0)
    throw Error(Fault::refused, fmt::format("triggers fail for {} of the documents; the next run tries again", count));
}

const Resumption& Session::resumption() {
  if (!has_resumed_) return resumption_;
  if (triggers_) resumption_.triggers = triggers_->progress(taken_by_key_);
  if (repairer_.is_consistent() && inbox_.empty() &&
      (resumption_.repaired != taken_ || resumption_.rules != fingerprint_)) {
    resumption_.repaired = taken_;
    resumption_.rules = fingerprint_;
    resumption_.targets = repairer_.targets();
  }
  return resumption_;
}

}  // namespace gitkv::react
