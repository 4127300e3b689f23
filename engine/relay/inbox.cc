#include "engine/relay/inbox.h"

#include <algorithm>
#include <cctype>
#include <iterator>

#include "engine/net/rate_limit.h"
#include "engine/parts.h"

namespace gitkv::relay {
namespace {

/// A single failure may be chance.
constexpr int kFailuresToAct = 2;

/// The host's words, less those that quote the write: what it keeps out of the repository must not enter by the log.
std::string reason_for_log(std::string_view words, const Write& write, const std::map<ObjectId, Bytes>& contents) {
  const auto is_quotation = [&](std::string_view word) {
    const auto has_it = [&](const Change& change) {
      const auto content = change.value ? contents.find(change.value->blob) : contents.end();
      return contains(change.key.text(), word) || (change.append && contains(*change.append, word)) ||
             (content != contents.end() && contains(*content->second, word));
    };
    return word.size() >= 4 && std::ranges::any_of(write.changes, has_it);
  };
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter >= 0x80; };
  const std::string line = one_line(words);
  std::string reason;
  for (auto start = line.begin(); start != line.end();) {
    const auto end = is_letter(*start) ? std::find_if_not(start, line.end(), is_letter) : std::next(start);
    const std::string_view word(start, end);
    reason += is_quotation(word) ? "***" : word;
    start = end;
  }
  return reason;
}

/// A script can't know that a directory gives its new files a time to live.
void apply_defaults(std::vector<Write>& writes, Parts& parts) {
  std::set<Uuid> changed;
  for (Write& write : writes) {
    for (Change& change : write.changes) {
      if (changed.insert(change.key.uuid()).second && !change.base)
        parts.contents.apply_default_ttl(change, parts.state.index.published(change.key.uuid()), wall_time());
    }
  }
}

Outcome outcome_of(const Batch& batch, const Ledger& ledger) {
  Outcome outcome{.is_published = ledger.is_done(batch.writes.back().id)};
  for (const Write& write : batch.writes) {
    if (ledger.is_refused(write.id)) outcome.refused.push_back(write.id);
    if (const std::optional<std::string> reason = ledger.rejection(write.id)) outcome.rejected[write.id] = *reason;
  }
  return outcome;
}

}  // namespace

Inbox::Inbox(Parts& parts, std::function<Parcels()> take_arrivals)
    : parts_(parts),
      take_arrivals_(std::move(take_arrivals)),
      sizer_(publish::HostLimits::of(parts.remote.address()).refs_per_push) {}

Inbox::Step Inbox::step(const Patience& patience) {
  Plan plan;
  try {
    parts_.publisher.revise([&](const log::Head& head) { return propose(head, plan, patience); }, patience);
  } catch (const Error& error) {
    if (plan.writes.empty()) throw;
    if (error.fault() == Fault::refused || error.fault() == Fault::too_large || error.fault() == Fault::invalid) {
      after_refusal(plan, error, patience);
      return {.was_busy = true};
    }
    // Some hosts answer a push that is too big for them with a server error. One that limits the rate wants fewer
    // pushes, not smaller ones.
    const bool may_be_too_big = error.fault() == Fault::unreachable &&
                                dynamic_cast<const net::RateLimited*>(&error) == nullptr &&
                                !parts_.state.index.position().value().head.frozen;
    if (may_be_too_big && ++failures_ >= kFailuresToAct) {
      sizer_.refused(plan.changes);
      failures_ = 0;
    }
    throw;
  }
  if (plan.writes.empty()) return {};
  sizer_.accepted(plan.changes);
  failures_ = 0;
  catch_up(patience);
  return {true, plan.writes.size()};
}

std::optional<publish::Proposal> Inbox::propose(const log::Head& head, Plan& plan, const Patience& patience) {
  plan = {};
  catch_up(patience);
  // Only now, so that those which came while we waited for our turn share the push.
  std::ranges::move(take_arrivals_(), std::back_inserter(parcels_));
  local::Index& index = parts_.state.index;
  const auto has_had = [&](const Uuid& uuid, const Value& value) {
    const log::Slice history(parts_.remote, index.position().value().commit, Revision(),
                             {.past = true, .only = {{uuid}}}, patience);
    return std::ranges::count(history.entries(), value, &Entry::value) != 0;
  };
  const Records records{[&](const Uuid& uuid) { return index.published(uuid); }, has_had,
                        head.keys ? &*head.keys : nullptr};
  sizer_.set_most(publish::HostLimits::of(parts_.remote.address()).changes_per_push(head));
  plan = plan_revision(parcels_, ledger_, records,
                       {.changes = sizer_.size(), .folds = !head.keys || parts_.vault.if_writable()});
  if (plan.writes.empty()) return std::nullopt;
  if (!head.keys || !head.keys->sealed) apply_defaults(plan.writes, parts_);
  // The writers may be on this very machine, so its outbox hears of the receipts too.
  return publish::Proposal{
      .writes = plan.writes, .last_change = local::Outbox::kEnd, .is_relayed = true, .contents = plan.contents};
}

void Inbox::after_refusal(const Plan& plan, const Error& error, const Patience& patience) {
  const Write& first = plan.writes.front();
  const bool is_single = plan.writes.size() == 1;
  if (error.fault() == Fault::refused) {
    if (++failures_ < kFailuresToAct) return;
    // Is it the plan, or would any push be refused? A write is only blamed on fresh evidence.
    if (is_single ? probed_for_ != first.id : !probed_for_) {
      parts_.publisher.revise([](const log::Head& /*head*/) { return publish::Proposal(); }, patience);
      probed_for_ = is_single ? first.id : WriteId();
      return;
    }
  }
  failures_ = 0;
  if (!is_single) return sizer_.refused(std::max(plan.changes, plan.writes.size()));
  probed_for_.reset();
  std::string_view words = error.what();
  if (error.fault() == Fault::refused) take_until(words, ':');
  // If it was the rejection itself that the host refused, then for its own words.
  plan.first_parcel->rejections[first.id] =
      first.rejection ? "the host turned it down" : reason_for_log(trim(words), first, plan.contents);
}

void Inbox::catch_up(const Patience& patience) {
  ledger_.catch_up(parts_.remote, parts_.state.index.position().value(), patience);
}

Parcels Inbox::take_finished(Instant held_before) {
  Parcels finished;
  std::erase_if(parcels_, [&](const std::shared_ptr<Parcel>& parcel) {
    const Remainder remainder = Remainder::of(parcel->batch, ledger_);
    if (remainder.start < remainder.end && parcel->held_since.value_or(held_before) >= held_before) return false;
    parcel->outcome = outcome_of(parcel->batch, ledger_);
    finished.push_back(parcel);
    return true;
  });
  return finished;
}

}  // namespace gitkv::relay
