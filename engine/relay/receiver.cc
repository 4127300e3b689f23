#include "engine/relay/receiver.h"

#include <algorithm>
#include <utility>

#include "engine/base/backoff.h"
#include "engine/net/rate_limit.h"
#include "engine/parts.h"
#include "engine/relay/inbox.h"

namespace gitkv::relay {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kWeightMax = 512 << 20;
/// How long a batch waits for the write before it. That is most likely lost, and its writer will send both again.
constexpr Duration kHoldMax = 10min;
/// How often the thread looks for arrivals, which also lets them share a push.
constexpr Duration kGathering = 20ms;
constexpr std::string_view kPushedNote = "relayed push at";

uint64_t weight_of(std::string_view text, const Batch& batch) {
  uint64_t weight = sizeof(Parcel) + text.size();
  for (const Write& write : batch.writes) weight += write.changes.size() * sizeof(Change);
  return weight;
}

}  // namespace

Receiver::Receiver(Parts& parts, ReceiverOptions options)
    : parts_(parts), options_(std::move(options)), thread_(&Receiver::run, this) {}

Receiver::~Receiver() { stop_.raise(); }

std::shared_ptr<const Parcel> Receiver::submit(std::string_view batch) {
  if (const std::scoped_lock lock(mutex_); weight_ > kWeightMax)
    throw Error(Fault::would_block, "the publisher has too many batches waiting; send this one again later");
  const auto parcel = std::make_shared<Parcel>();
  try {
    parcel->batch = decode_batch(batch);
    const std::optional<log::Position> position = parcel->batch.store ? parts_.state.index.position() : std::nullopt;
    if (position && position->head.store != parcel->batch.store)
      throw Error(Fault::invalid, "bad batch: it is meant for another store than this publisher's");
  } catch (const Error&) {
    const std::scoped_lock lock(mutex_);
    ++counts_.bad_batches;
    throw;
  }
  parcel->weight = weight_of(batch, parcel->batch);
  const std::scoped_lock lock(mutex_);
  arrivals_.push_back(parcel);
  weight_ += parcel->weight;
  ++counts_.batches;
  ++counts_.waiting;
  return parcel;
}

Outcome Receiver::accept(std::string_view batch, const Patience& patience) {
  const std::shared_ptr<const Parcel> parcel = submit(batch);
  return patience.await([&] { return parcel->is_finished.load(); }) ? parcel->outcome : Outcome();
}

Receiver::Counts Receiver::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

std::optional<Error> Receiver::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

void Receiver::report(const std::string& failure) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(last_reported_, failure) != failure && options_.report) options_.report(failure);
}

void Receiver::run() {
  const Duration max_age = publish::HostLimits::of(parts_.remote.address()).max_age;
  Inbox inbox(parts_, [this] {
    const std::scoped_lock lock(mutex_);
    return std::exchange(arrivals_, {});
  });
  Backoff backoff(100ms, 4 * max_age);
  // Another publisher may apply what a held batch waits for.
  for (Instant next_look; !stop_.is_raised();) {
    std::unique_lock lock(mutex_);
    const bool is_due = !arrivals_.empty() || (!inbox.is_empty() && now() >= next_look);
    lock.unlock();
    if (!is_due) {
      stop_.rest(kGathering);
      continue;
    }
    try {
      next_look = step(inbox, stop_.patience()) ? now() : now() + max_age;
      backoff.reset();
    } catch (const std::exception& failure) {
      if (stop_.is_raised()) return;
      const auto* error = dynamic_cast<const Error*>(&failure);
      lock.lock();
      failure_ = error != nullptr ? *error : Error(Fault::io, failure.what());
      lock.unlock();
      report(failure.what());
      const auto* limit = dynamic_cast<const net::RateLimited*>(&failure);
      stop_.rest(std::max<Duration>(backoff.next(), limit != nullptr ? limit->pause() : Duration()));
      next_look = now();
    }
  }
}

bool Receiver::step(Inbox& inbox, const Patience& patience) {
  keep_interval(patience);
  const Inbox::Step step = inbox.step(patience);
  if (step.was_busy && options_.interval > 0s)
    parts_.state.notes.set_number(kPushedNote, unix_milliseconds(wall_time()));
  parts_.finish_sending(patience);
  std::unique_lock lock(mutex_);
  // Held batches must not crowd out the ones that they wait for.
  const bool is_crowded = weight_ > kWeightMax / 2;
  counts_.writes += step.writes_published;
  counts_.pushes += step.writes_published > 0 ? 1 : 0;
  failure_.reset();
  last_reported_.clear();
  lock.unlock();
  finish(inbox.take_finished(is_crowded && !step.was_busy ? now() : now() - kHoldMax));
  return step.was_busy;
}

void Receiver::keep_interval(const Patience& patience) {
  if (options_.interval == 0s) return;
  // It is noted on disk, so that it holds across a restart.
  const Duration since = wall_time() - from_unix_milliseconds(parts_.state.notes.number(kPushedNote));
  patience.sleep(options_.interval - std::clamp<Duration>(since, 0s, options_.interval));
  patience.check();
}

void Receiver::finish(const Parcels& parcels) {
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<Parcel>& parcel : parcels) {
    weight_ -= parcel->weight;
    --counts_.waiting;
    parcel->batch = {};
    parcel->is_finished = true;
  }
}

}  // namespace gitkv::relay
