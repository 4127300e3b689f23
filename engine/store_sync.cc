// The methods of Store that wait for the repository.

#include <fmt/core.h>

#include "engine/base/backoff.h"
#include "engine/git/local_repository.h"
#include "engine/parts.h"
#include "engine/record/refs.h"

namespace gitkv {
namespace {

using namespace std::chrono_literals;

/// Runs `attempt` until it works. Throws the most telling failure once there is no point in going on.
void persist(const Patience& patience, int attempts_max, const std::function<void()>& attempt) {
  Backoff backoff(100ms, 3s);
  std::optional<Error> previous;
  for (int attempts = 1;; ++attempts) {
    try {
      return attempt();
    } catch (const Error& error) {
      if (error.fault() == Fault::timed_out && previous) throw Error(*previous);
      if (!is_passing(error) || attempts >= attempts_max) throw;
      patience.sleep(backoff.next());
      if (patience.exhausted()) throw;
      previous = error;
    }
  }
}

constexpr int kUnlimited = std::numeric_limits<int>::max();

}  // namespace

bool Store::create(const Patience& patience) {
  require_writable();
  if (address().scheme == Address::Scheme::local && git::LocalRepository::is_vacant(address().path)) {
    if (is_known() && parts_->state.outbox.last() != 0) {
      throw Error(Fault::no_store, fmt::format("writes are still queued for the store that was at {}; put it back, or "
                                               "give them up by removing {}",
                                               printable(address().text), printable(state_directory().native())));
    }
    parts_->state.index.forget_log();
    git::LocalRepository::create(address().path);
  }
  if (parts_->follower.refresh(patience).tip) return false;
  parts_->publisher.take_in_hand_edits(patience);
  return true;
}

bool Store::has_records(const Patience& patience) {
  return std::ranges::any_of(parts_->remote.list_refs({"refs/heads/"}, patience), [](const auto& ref) {
    const std::optional<RecordRef> parsed = RecordRef::parse(ref.first);
    return parsed && Uuid::is_resembled_by(parsed->uuid.text());
  });
}

void Store::refresh(const Patience& patience) {
  parts_->refresh(patience);
  if (is_known()) return;
  if (!has_records(patience)) {
    throw Error(Fault::no_store,
                printable(address().text) + " is a Git repository, but no store; make it one with `gitkv init`");
  }
  parts_->scan_refs(patience);
}

std::optional<Record> Store::find_fresh(const Uuid& uuid, const Patience& patience) {
  constexpr uint64_t kWorthIndexingMax = 10'000;
  const bool is_new_here = !is_known() && parts_->state.outbox.last() == 0;
  if (const ObjectId tip =
          is_new_here ? git::target(parts_->follower.list_log_refs(patience), log::kLogRef) : ObjectId()) {
    const log::Slice slice(parts_->remote, tip, Revision(), {.only = {{uuid}}}, patience);
    uint64_t weight = 0;
    for (const log::Run& run : slice.tip().head.runs) weight += run.weight;
    if (weight > kWorthIndexingMax) {
      const std::vector<Entry> entries = slice.entries();
      return entries.empty() || !entries.back().exists() ? std::optional<Record>() : Record(entries.back(), false);
    }
  }
  refresh(patience);
  return find(uuid);
}

void Store::publish(const Patience& patience, int attempts_max) {
  const local::ChangeId last = parts_->state.outbox.last();
  if (last == 0 || parts_->read_only) return;
  flush();
  try {
    persist(patience, attempts_max, [&] { parts_->send_through(last, patience); });
  } catch (const Error& error) {
    const local::ChangeId first = parts_->state.outbox.first();
    if (first == 0 || first > last) return;  // Another process has sent them.
    const uint64_t count = queue_length();
    const bool was_hasty = error.fault() == Fault::timed_out;
    throw Error(Fault::pending, fmt::format("{} queued here, not yet in the repository: {}",
                                            count == 1 ? "1 change is" : fmt::format("{} changes are", count),
                                            was_hasty ? parts_->last_error().value_or(error.what()) : error.what()));
  }
}

void Store::sync(const Patience& patience) {
  await_drafts();
  parts_->values.forget_failure();
  if (!parts_->read_only) parts_->state.outbox.retry_rejected();
  publish(patience);
  persist(patience, kUnlimited, [&] {
    refresh(patience);
    parts_->scan_refs(patience);
  });
  if (!parts_->read_only) throw_if_any(rejections());
}

void Store::fetch_all(const Patience& patience) {
  local::Index::ValueCursor cursor;
  // Kept from the start, or a mount would evict the first values while the last arrive.
  parts_->state.cache.keep_all();
  try {
    parts_->prefetch(cursor, patience);
  } catch (const Error&) {
    parts_->state.cache.keep_present();
    throw;
  }
  parts_->state.cache.keep_present();
}

void Store::watch(std::optional<Revision> since, const std::function<void(const std::vector<Entry>&)>& deliver,
                  const std::function<void(const std::string&)>& report, const Patience& patience) {
  refresh(patience);
  std::optional<log::Position> reached = parts_->state.index.position();
  if (!reached) throw Error(Fault::no_store, "the store has no log to watch; start one with `gitkv init`");
  if (since > reached->head.revision) {
    throw Error(Fault::invalid, fmt::format("the store is only at revision {}", reached->head.revision.number));
  }
  if (since) deliver(log::Slice(parts_->remote, reached->commit, *since, {.past = true}, patience).entries());

  const Duration interval = publish::HostLimits::of(address()).max_age;
  for (std::string reported; patience.sleep(interval), !patience.exhausted();) {
    std::vector<Entry> entries;
    try {
      const ObjectId tip = git::target(parts_->follower.list_log_refs(patience), log::kLogRef);
      if (tip == reached->commit) continue;
      if (!tip) throw log::Diverged("the store's log is missing");
      const log::Slice slice(parts_->remote, tip, *reached, {.past = true}, patience);
      entries = slice.entries();
      std::erase_if(entries, [&](const Entry& entry) { return entry.revision <= reached->head.revision; });
      reached = slice.tip();
      reported.clear();
    } catch (const Error& error) {
      if (!is_passing(error) && error.fault() != Fault::no_store) throw;
      if (std::exchange(reported, error.what()) != error.what()) report(reported);
    }
    deliver(entries);
  }
}

void Store::transact(const Plan& plan, const Patience& patience) {
  require_writable();
  local::Outbox& outbox = parts_->state.outbox;
  // This machine's earlier writes come first, so that the plan sees them.
  persist(patience, kUnlimited, [&] {
    parts_->send_through(outbox.last(), patience);
    refresh(patience);
  });
  for (int attempts = 1;; ++attempts) {
    const Instant start = now();
    const WriteId write = outbox.add_exact(plan());
    try {
      persist(patience, kUnlimited, [&, last = outbox.last()] { parts_->send_through(last, patience); });
    } catch (const Error& error) {
      if (outbox.withdraw(write)) throw Error(error.fault(), std::string("nothing was written: ") + error.what());
      if (outbox.contains(write)) {
        throw Error(Fault::pending,
                    std::string("the write was sent, and may or may not have happened: ") + error.what());
      }
    }
    const std::optional<local::Refusal> refusal = outbox.take_refusal(write);
    if (!refusal) return;
    if (refusal->rejection) throw Error(Fault::refused, "the repository rejected the write: " + *refusal->rejection);
    patience.sleep(random_duration(0s, std::min<Duration>(now() - start, 200ms) / attempts));
    persist(patience, kUnlimited, [&] { refresh(patience); });
  }
}

}  // namespace gitkv
