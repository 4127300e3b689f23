#include "engine/relay/sender.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/backoff.h"
#include "engine/relay/notices.h"
#include "engine/relay/packer.h"

namespace gitkv::relay {
namespace {

using namespace std::chrono_literals;

std::string no_receipt(Strategy strategy) {
  return fmt::format("sent by {}, and not yet applied; {}", strategy_name(strategy), Terms::of(strategy).remedy);
}

std::string over_limit(Strategy strategy) {
  const uint64_t limit = Terms::of(strategy).value_bytes_max;
  return fmt::format("a write by {} is limited to about {}; make it smaller, or publish in another way",
                     strategy_name(strategy),
                     limit >> 20 > 0 ? fmt::format("{} MiB", limit >> 20) : fmt::format("{} KiB", limit >> 10));
}

}  // namespace

Sender::Sender(local::State& state, const Address& address, read::LogFollower& follower, publish::Publisher& publisher,
               crypto::Vault& vault, std::optional<Strategy> chosen)
    : state_(state), address_(address), follower_(follower), publisher_(publisher), vault_(vault), chosen_(chosen) {}

Strategy Sender::strategy() {
  if (always_pushes_) return Strategy::direct;
  if (chosen_) return *chosen_;
  const Strategy configured = parse_strategy(setting(kPublishSetting).value_or("direct"));
  return configured == Strategy::direct && must_dispatch_ ? Strategy::workflow : configured;
}

void Sender::require_sendable(uint64_t bytes) {
  if (bytes <= Terms::of(Strategy::workflow).value_bytes_max) return;  // No limit is lower.
  if (const Strategy used = strategy(); used != Strategy::direct && bytes > Terms::of(used).value_bytes_max)
    throw Error(Fault::too_large, over_limit(used));
}

void Sender::send_due(const Patience& patience) {
  if (state_.outbox.first() == 0) return;
  const Strategy used = push_if_direct([&] { publisher_.send_due(patience); }, patience);
  if (used != Strategy::direct && hand_over(used, state_.outbox.last(), Haste::lingering, patience).resends > 0)
    throw Error(Fault::unreachable, no_receipt(used));
}

void Sender::send_through(local::ChangeId last, bool awaits, const Patience& patience) {
  const auto is_sent = [&] {
    const local::ChangeId first = state_.outbox.first();
    return first == 0 || first > last;
  };
  if (is_sent()) return;
  const Strategy used = push_if_direct([&] { publisher_.send_through(last, patience); }, patience);
  if (used == Strategy::direct) return;

  NoticeListener notices(state_.index);
  // A publisher on Redis says when to look.
  const Duration max_age = publish::HostLimits::of(address_).max_age;
  Backoff backoff = used == Strategy::redis ? Backoff(max_age, 3 * max_age) : Backoff(max_age / 20, max_age / 2);
  Flight flight;
  try {
    while (!is_sent()) {
      const local::ChangeId first_before = flight.first;
      flight = hand_over(used, last, awaits ? Haste::awaited : Haste::at_once, patience);
      if (!awaits) return;
      if (flight.first != first_before) backoff.reset();
      if (!flight.ends.empty()) notices.rest(backoff.next(), patience);
      patience.check();
      follower_.refresh(patience);
    }
  } catch (const Error& error) {
    if (error.fault() != Fault::timed_out || flight.ends.empty()) throw;
    throw Error(Fault::timed_out, no_receipt(used));
  }
}

Strategy Sender::push_if_direct(const std::function<void()>& push, const Patience& patience) {
  if (strategy() != Strategy::direct) return strategy();
  try {
    push();
    return Strategy::direct;
  } catch (const Error& error) {
    if (error.fault() != Fault::denied || chosen_ || always_pushes_ || !has_workflow(patience)) throw;
  }
  must_dispatch_ = true;
  return strategy();
}

bool Sender::has_workflow(const Patience& patience) {
  try {
    const FileLock lock = take_fair_lock(state_.directory.publisher_lock(), patience);
    carrier(Strategy::workflow).check(patience);
    return true;
  } catch (const Error& error) {
    if (is_passing(error)) throw;
    return false;
  }
}

Flight Sender::hand_over(Strategy strategy, local::ChangeId last, Haste haste, const Patience& patience) {
  const auto load = [&] { return Flight::load(state_.notes, state_.outbox.first()); };
  const auto is_overdue = [&](const Flight& flight) {
    return flight.is_overdue(resend_after(strategy), haste == Haste::awaited);
  };
  const FileLock lock = take_fair_lock(state_.directory.publisher_lock(), patience);
  // While the log can't be read, a missing receipt means nothing.
  if (!state_.index.position() || is_overdue(load())) follower_.refresh(patience);
  Flight flight = load();
  if (flight.first == 0) return {};
  if (is_overdue(flight)) flight.restart();
  flight.save(state_.notes);
  while (flight.ends.size() < Terms::of(strategy).window && flight.through() < last &&
         send_batch(strategy, flight, haste == Haste::lingering, patience)) {
  }
  return flight;
}

bool Sender::send_batch(Strategy strategy, Flight& flight, bool lingering, const Patience& patience) {
  Carrier& used = carrier(strategy);
  // Read first: receipts up to this revision have then taken their writes out of the outbox.
  const std::optional<log::Position> position = state_.index.position();
  if (!position) throw Error(Fault::no_store, "the store has no log to relay writes to; start one with `gitkv init`");
  const local::ChangeId sent_before = state_.outbox.sent_through();
  const Packed packed = pack_next(state_, vault_, Terms::of(strategy), flight.through(), lingering);
  // Its turn comes once the writes before it are in.
  if (packed.too_large && flight.ends.empty()) {
    state_.outbox.reject(*packed.too_large, over_limit(strategy));
    return true;
  }
  if (packed.writes.empty()) return false;

  const Batch envelope{.store = position->head.store,
                       .seen = position->head.revision,
                       .after = flight.ends.empty() ? std::optional<WriteId>() : flight.last_write};
  bool may_have_gone = false;
  try {
    // A conditional write that has surely not gone can still be withdrawn.
    if (packed.has_exact_write) used.check(patience);
    // After a power cut, the outbox must still know that these may have been sent.
    state_.database.sync();
    may_have_gone = true;
    used.send(position->head.store, encode_batch(envelope, packed.writes), patience);
  } catch (const Error& error) {
    const bool is_final = !is_passing(error) && error.fault() != Fault::interrupted;
    if (!may_have_gone || is_final) state_.outbox.set_sent_through(sent_before);
    throw;
  }
  if (flight.ends.empty()) flight.since = wall_time();
  flight.ends.push_back(packed.last_change);
  flight.last_write = packed.last_write;
  flight.save(state_.notes);
  return true;
}

Carrier& Sender::carrier(Strategy strategy) {
  std::unique_ptr<Carrier>& made = carriers_[strategy];
  if (!made && strategy == Strategy::workflow) made = workflow_carrier(address_);
  if (!made) made = strategy == Strategy::redis ? redis_carrier() : webhook_carrier();
  return *made;
}

std::optional<std::string> Sender::setting(const char* name) {
  const std::optional<log::Position> position = state_.index.position();
  return position && position->head.settings.contains(name) ? position->head.settings.at(name)
                                                            : std::optional<std::string>();
}

Duration Sender::resend_after(Strategy strategy) {
  const auto configured = parse_resend_after(setting(kResendSetting).value_or("auto"));
  return configured ? *configured : Terms::of(strategy).resend_after;
}

}  // namespace gitkv::relay
