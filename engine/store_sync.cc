// The methods of Store that wait for the repository.

#include <fmt/core.h>

#include <algorithm>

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

bool is_worth_indexing(const log::Head& head) {
  constexpr uint64_t kWeightMax = 10'000;
  uint64_t weight = 0;
  for (const log::Run& run : head.runs) weight += run.weight;
  return weight <= kWeightMax;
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
    together([&] {
      parts_->state.index.forget_log();
      parts_->state.versions.forget();
      parts_->state.safeguards.forget();
    });
    git::LocalRepository::create(address().path);
  }
  if (parts_->lookout.refresh(patience).tip) return false;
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

Time Store::last_refresh() const { return parts_->follower.last_look(); }

std::optional<Record> Store::find_fresh(const Key& key, const Patience& patience) {
  const bool is_new_here = !is_known() && parts_->state.outbox.last() == 0;
  if (const ObjectId tip = is_new_here ? parts_->lookout.find_log(patience) : ObjectId()) {
    const auto part_of = [&](const Key& wanted) {
      return log::Slice(parts_->remote, tip, Revision(), {.only = {{wanted.uuid()}}}, patience);
    };
    const log::Slice slice = part_of(key);
    if (const log::Head& head = slice.tip().head; !is_worth_indexing(head)) {
      parts_->state.safeguards.learn(head);
      parts_->vault.check(head);
      std::vector<Entry> entries = bind(key) == key ? slice.entries() : part_of(bind(key)).entries();
      if (entries.empty() || !entries.back().is_present_on(ExpiryDay::of(wall_time()))) return std::nullopt;
      parts_->sealing.reveal(entries.back());
      // Whether it may be plaintext is up to its directories too.
      if (!head.keys || entries.back().value.is_encrypted()) return Record(entries.back(), false);
    }
  }
  refresh(patience);
  return find(bind(key).uuid());
}

void Store::publish(const Patience& patience, int attempts_max) {
  try {
    parts_->state.drafts.queue();
  } catch (const Error& error) {
    throw Error(Fault::pending, parts_->state.drafts.failure().value_or(error.what()));
  }
  const local::ChangeId last = parts_->state.outbox.last();
  if (last == 0 || parts_->read_only) return;
  flush();
  try {
    persist(patience, attempts_max, [&] { parts_->send_through(last, patience); });
  } catch (const Error& error) {
    const local::ChangeId first = parts_->state.outbox.first();
    const bool is_sent = first == 0 || first > last;
    if (is_sent && parts_->state.index.position().value().head.unerased.empty()) return;  // By another process.
    if (is_sent)
      throw Error(Fault::pending, std::string("the plaintext versions are yet to be erased: ") + error.what());
    const uint64_t count = queue_length();
    const bool was_hasty = error.fault() == Fault::timed_out;
    throw Error(Fault::pending, fmt::format("{} queued here, not yet in the repository: {}",
                                            count == 1 ? "1 change is" : fmt::format("{} changes are", count),
                                            was_hasty ? parts_->last_error().value_or(error.what()) : error.what()));
  }
}

void Store::sync(const Patience& patience) {
  if (parts_->state.drafts.failure()) publish(patience);  // It says at once why ours can't be queued.
  if (!parts_->state.drafts.await_closing(patience)) {
    throw Error(Fault::pending, "a mount has closed files that it hasn't queued yet; see its `gitkv status`");
  }
  parts_->values.forget_failure();
  if (!parts_->read_only) parts_->state.outbox.retry_rejected();
  publish(patience);
  persist(patience, kUnlimited, [&] {
    refresh(patience);
    parts_->scan_refs(patience);
    if (!parts_->read_only) parts_->finish_sending(patience);
  });
  if (!parts_->read_only) throw_if_any(rejections());
}

void Store::take_in_hand_edits(const Patience& patience) { parts_->scan_refs(patience); }

Duration Store::max_age() const { return publish::HostLimits::of(address()).max_age; }

Time Store::exact_time() const { return parts_->exact_time(); }

void Store::read_clock(const Patience& patience) {
  if (const auto host = parts_->remote.clock(patience))
    parts_->clock_lead = std::max<Duration>(0s, wall_time() - host->now);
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

void Store::transact(const Plan& plan, const Patience& patience) {
  require_writable();
  parts_->state.drafts.queue();
  local::Outbox& outbox = parts_->state.outbox;
  // This machine's earlier writes come first, so that the plan sees them.
  persist(patience, kUnlimited, [&] {
    parts_->send_through(outbox.last(), patience);
    refresh(patience);
    read_clock(patience);
  });
  for (int attempts = 1;; ++attempts) {
    const Instant start = now();
    std::vector<Edit> edits = plan();
    if (edits.empty()) return;
    parts_->contents.prepare(edits, parts_->exact_time());
    const WriteId write = outbox.add_exact(std::move(edits), parts_->exact_time());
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

std::vector<Rejection> Store::propose(std::vector<std::vector<Edit>> writes, const Patience& patience) {
  require_writable();
  local::Outbox& outbox = parts_->state.outbox;
  for (std::vector<Edit>& edits : writes) parts_->contents.prepare(edits, parts_->exact_time());
  std::vector<std::pair<WriteId, Key>> queued;
  together([&] {
    for (std::vector<Edit>& edits : writes) {
      Key key = edits.front().change.key;
      queued.emplace_back(outbox.add_exact(std::move(edits), parts_->exact_time()), std::move(key));
    }
  });
  try {
    parts_->send_through(outbox.last(), patience);
  } catch (const Error&) {
    together([&] {
      for (const auto& [write, key] : queued) outbox.withdraw(write);
    });
    throw;
  }
  std::vector<Rejection> rejected;
  together([&] {
    for (const auto& [write, key] : queued) {
      const std::optional<local::Refusal> refusal = outbox.take_refusal(write);
      if (refusal && refusal->rejection) rejected.push_back({key, *refusal->rejection});
    }
  });
  return rejected;
}

}  // namespace gitkv
