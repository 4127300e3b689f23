#include "engine/read/value_reader.h"

#include <set>

#include "engine/local/value_cache.h"

namespace gitkv::read {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kRequestBytesMax = 16 << 20;
constexpr size_t kRequestValuesMax = 4000;

/// A server that trickles bytes is never silent, so a request also has a deadline, which allows for a slow line.
Duration time_allowed(const std::vector<Value>& wanted) {
  constexpr uint64_t kSlowBytesPerSecond = 32 << 10;
  uint64_t bytes = 0;
  for (const Value& value : wanted) bytes += value.size;
  return 30s + std::chrono::seconds(bytes / kSlowBytesPerSecond);
}

}  // namespace

ValueReader::ValueReader(local::ValueCache& cache, std::vector<std::unique_ptr<Source>> sources) : cache_(cache) {
  for (std::unique_ptr<Source>& source : sources) {
    SourceHealth health{.name = source->name()};
    sources_.push_back({.source = std::move(source), .health = std::move(health)});
  }
}

Bytes ValueReader::read(const Value& value, const Patience& patience) {
  return fetch({value}, patience).front().second;
}

void ValueReader::prefetch(const std::vector<Value>& values, const Patience& patience) {
  std::set<ObjectId> seen;
  std::vector<Value> request;
  uint64_t bytes = 0;
  for (const Value& value : values) {
    if (value.size == 0 || !seen.insert(value.blob).second || cache_.has(value)) continue;
    request.push_back(value);
    bytes += value.size;
    if (bytes < kRequestBytesMax && request.size() < kRequestValuesMax) continue;
    fetch(std::exchange(request, {}), patience);
    bytes = 0;
  }
  if (!request.empty()) fetch(std::move(request), patience);
}

std::vector<SourceHealth> ValueReader::health() const {
  const std::scoped_lock lock(mutex_);
  std::vector<SourceHealth> all;
  all.reserve(sources_.size());
  for (const Ranked& ranked : sources_) all.push_back(ranked.health);
  return all;
}

ValueReader::Found ValueReader::fetch(std::vector<Value> wanted, const Patience& patience) {
  Found all;
  std::optional<Error> failure;
  for (Ranked& ranked : sources_) {
    Found found;
    try {
      found = ask(ranked, wanted, patience);
    } catch (const Error& error) {
      if (error.fault() == Fault::interrupted) throw;
      failure = error;
    }
    if (!ranked.source->is_local()) remember(found);
    std::set<ObjectId> delivered;
    for (const auto& [value, bytes] : found) delivered.insert(value.blob);
    std::erase_if(wanted, [&](const Value& value) { return delivered.contains(value.blob); });
    all.insert(all.end(), found.begin(), found.end());
    if (wanted.empty()) return all;
  }
  if (!failure) failure.emplace(Fault::unreachable, "no source gave the right bytes for " + wanted.front().blob.hex());
  const std::scoped_lock lock(mutex_);
  failure_ = std::string("a value could not be read: ") + failure->what();
  failure_stands_until_ = now() + 1min;
  throw Error(*failure);
}

std::optional<std::string> ValueReader::recent_failure() const {
  const std::scoped_lock lock(mutex_);
  return now() < failure_stands_until_ ? failure_ : std::optional<std::string>();
}

void ValueReader::forget_failure() {
  const std::scoped_lock lock(mutex_);
  failure_stands_until_ = {};
}

ValueReader::Found ValueReader::ask(Ranked& ranked, const std::vector<Value>& wanted, const Patience& patience) {
  const Instant start = now();
  if (const std::scoped_lock lock(mutex_); start < ranked.resting_until) throw Error(*ranked.failure);
  Found found;
  const Delivery check = [&](const Value& value, std::string bytes) {
    // The cache checks its own, in order to drop what is damaged.
    if (!ranked.source->is_local() && (bytes.size() != value.size || Value::of(bytes) != value)) {
      throw Error(Fault::unreachable, ranked.health.name + " gave wrong bytes for " + value.blob.hex());
    }
    found.emplace_back(value, std::make_shared<const std::string>(std::move(bytes)));
  };
  try {
    ranked.source->fetch(wanted, check, patience.within(time_allowed(wanted)));
  } catch (const Error& error) {
    if (error.fault() == Fault::interrupted) throw;
    const std::scoped_lock lock(mutex_);
    ++ranked.health.failures;
    ranked.health.last_error = error.what();
    ranked.failure = error;
    if (now() - start > 2s) ranked.resting_until = now() + 1s;
    throw;
  }
  const std::scoped_lock lock(mutex_);
  ranked.health.values += found.size();
  ranked.health.last_error.reset();
  return found;
}

void ValueReader::remember(const Found& found) {
  if (found.empty()) return;
  forget_failure();
  try {
    cache_.put_all(found);
  } catch (const Error& error) {
    // A full disk is no reason to withhold a value that was asked for.
    if (error.fault() != Fault::no_space || found.size() > 1) throw;
  }
}

}  // namespace gitkv::read
