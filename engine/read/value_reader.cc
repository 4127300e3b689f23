#include "engine/read/value_reader.h"

#include <algorithm>
#include <set>

#include "engine/sources/roster.h"
#include "engine/sources/whereabouts.h"

namespace gitkv::read {
namespace {

using namespace std::chrono_literals;
using sources::Health;
using Found = std::vector<std::pair<Value, Bytes>>;

/// Up to this size, a request's time is mostly latency, and it costs less to finish than to drop its connection.
constexpr uint64_t kSmallBytesMax = 64 << 10;

/// One request. Returns the values that came, checked against their hashes.
Found ask(Source& source, Errand& errand, const Patience& patience) {
  uint64_t bytes = 0;
  for (const Value& value : errand.values) bytes += value.size;
  Found found;
  const Delivery check = [&](const Value& value, std::string content) {
    if (content.size() != value.size || (!source.verifies() && Value::of(content) != value)) {
      throw Error(Fault::unreachable, source.health.name() + " gave wrong bytes for " + value.blob.hex());
    }
    found.emplace_back(value, std::make_shared<const std::string>(std::move(content)));
  };
  source.health.attempt(errand.values.size() == 1 && bytes <= kSmallBytesMax, [&] {
    source.fetch(errand, check, patience.within(time_allowed(bytes)));
    return !found.empty();
  });
  return found;
}

/// Those of `values` that `source` serves, divided into its requests.
std::vector<std::vector<Value>> batches_for(const Source& source, const std::vector<Value>& values) {
  const Source::Batch most = source.batch();
  std::vector<std::vector<Value>> batches;
  uint64_t bytes = 0;
  for (const Value& value : values) {
    if (!source.serves(value, {})) continue;
    if (batches.empty() || batches.back().size() >= most.values || bytes >= most.bytes) {
      batches.emplace_back();
      bytes = 0;
    }
    batches.back().push_back(value);
    bytes += value.size;
  }
  return batches;
}

/// Puts those in good standing first. A barred source fails at once, which tells why.
void sort_by_standing(sources::Ranking& ranking) {
  std::stable_partition(ranking.begin(), ranking.end(),
                        [](const auto& source) { return source->health.standing() == Health::Standing::good; });
}

/// A source runs alone until it is late by its own standard. If it has become slow and the next has not, that one's
/// counts.
Duration head_start(const sources::Ranking& ranking, size_t rank) {
  const Duration own = ranking[rank]->health.lateness();
  return rank + 1 == ranking.size() ? own
                                    : std::min(own, std::max<Duration>(200ms, ranking[rank + 1]->health.lateness()));
}

/// One source's part in a race for a value.
struct Entrant {
  std::shared_ptr<Source> source;
  Errand errand;
  Found found;
};

}  // namespace

Bytes ValueReader::read(const Entry& entry, const Patience& patience) { return read(entry.value, &entry, patience); }

Bytes ValueReader::read(const Value& value, const Patience& patience) { return read(value, nullptr, patience); }

Bytes ValueReader::read(const Value& value, const Entry* entry, const Patience& patience) {
  if (std::optional<std::string> cached = state_.cache.get(value)) {
    ++cache_hits_;
    return std::make_shared<const std::string>(std::move(*cached));
  }
  Bytes bytes = race(value, entry, patience);
  stays_in_repository(value) ? forget_failure() : remember({{value, bytes}});
  return bytes;
}

Bytes ValueReader::race(const Value& value, const Entry* entry, const Patience& patience) {
  const std::shared_ptr<const sources::Lineup> lineup = roster_.lineup();
  const bool has_urls = entry != nullptr && !lineup->is_git_only();
  const sources::Whereabouts where =
      has_urls ? sources::Whereabouts::of(*entry, roster_.shown_head(), state_.index) : sources::Whereabouts();
  sources::Visibility& visibility = roster_.visibility();
  sources::Ranking ranking = lineup->ranked(has_urls ? entry->key.uuid() : std::optional<Uuid>());
  std::erase_if(ranking, [&](const auto& source) {
    return !source->serves(value, where.commit) ||
           (source->is_stranger() && (!where.lasting_since || visibility.is_known_private()));
  });
  sort_by_standing(ranking);

  std::vector<std::shared_ptr<Entrant>> entrants;
  std::vector<sources::Runner> runners;
  for (size_t rank = 0; rank < ranking.size(); ++rank) {
    const std::shared_ptr<Entrant> entrant = entrants.emplace_back(std::make_shared<Entrant>());
    entrant->source = ranking[rank];
    entrant->errand.values = {value};
    entrant->errand.commit = where.commit;
    const auto run = [entrant, where, &visibility](const Patience& own) {
      if (entrant->source->is_stranger() && !visibility.is_public(*where.lasting_since, where.newest, own))
        return false;
      entrant->found = ask(*entrant->source, entrant->errand, own);
      return !entrant->found.empty();
    };
    runners.push_back({run, [entrant, start = head_start(ranking, rank)] {
                         return start + time_to_transfer(entrant->errand.progress);
                       }});
  }

  using Losers = sources::Racetrack::Losers;
  const sources::RaceResult result =
      roster_.race(std::move(runners), value.size <= kSmallBytesMax ? Losers::finish : Losers::give_up, patience);
  // Git's failure says best what is wrong with the repository or the token.
  if (!result.winner) give_up(value, result.failures[std::ranges::find(ranking, lineup->git) - ranking.begin()]);
  const Entrant& winner = *entrants[*result.winner];
  winner.source->health.count_win(1);
  return winner.found.front().second;
}

void ValueReader::prefetch(const std::vector<Value>& values, const Patience& patience) {
  std::set<ObjectId> missing;
  std::vector<Value> wanted;
  for (const Value& value : values) {
    if (value.size != 0 && !state_.cache.has(value) && missing.insert(value.blob).second) wanted.push_back(value);
  }
  if (wanted.empty()) return;
  const std::shared_ptr<const sources::Lineup> lineup = roster_.lineup();
  sources::Ranking ranking{lineup->git};
  if (lineup->graphql && lineup->graphql->health.standing() == Health::Standing::good)
    ranking.push_back(lineup->graphql);

  std::optional<Error> failure;
  for (const std::shared_ptr<Source>& source : ranking) {
    for (std::vector<Value>& batch : batches_for(*source, wanted)) {
      Errand errand{std::move(batch)};
      Found found;
      try {
        found = ask(*source, errand, patience);
      } catch (const Error& error) {
        if (error.fault() == Fault::interrupted) throw;
        if (!failure) failure = error;
        break;
      }
      if (found.empty()) continue;
      source->health.count_win(found.size());
      remember(found);
      for (const auto& [value, bytes] : found) missing.erase(value.blob);
    }
    std::erase_if(wanted, [&](const Value& value) { return !missing.contains(value.blob); });
    if (wanted.empty()) return;
  }
  give_up(wanted.front(), failure);
}

bool ValueReader::stays_in_repository(const Value& value) const { return is_local_ && local::ValueFiles::suits(value); }

std::vector<SourceHealth> ValueReader::health() const {
  std::vector<SourceHealth> all = roster_.health();
  all.insert(all.begin(), {.name = "cache", .requests = cache_hits_, .wins = cache_hits_, .values = cache_hits_});
  return all;
}

std::optional<std::string> ValueReader::recent_failure() const {
  const std::scoped_lock lock(mutex_);
  return now() < failure_stands_until_ ? failure_ : std::optional<std::string>();
}

void ValueReader::forget_failure() {
  const std::scoped_lock lock(mutex_);
  failure_stands_until_ = {};
}

void ValueReader::give_up(const Value& value, const std::optional<Error>& failure) {
  const Error error =
      failure.value_or(Error(Fault::unreachable, "no source gave the right bytes for " + value.blob.hex()));
  if (const std::scoped_lock lock(mutex_); error.fault() != Fault::interrupted) {
    failure_ = std::string("a value could not be read: ") + error.what();
    failure_stands_until_ = now() + 1min;
  }
  throw Error(error);
}

void ValueReader::remember(const Found& found) {
  forget_failure();
  try {
    state_.cache.put_all(found);
  } catch (const Error& error) {
    // A full disk is no reason to withhold a value that was asked for.
    if (error.fault() != Fault::no_space || found.size() > 1) throw;
  }
}

}  // namespace gitkv::read
