#pragma once

#include "engine/local/state.h"
#include "engine/sources/api_sources.h"
#include "engine/sources/file_source.h"
#include "engine/sources/racetrack.h"
#include "engine/sources/visibility.h"

namespace gitkv::sources {

using Ranking = std::vector<std::shared_ptr<read::Source>>;

/// The sources of a store under one set of settings.
struct Lineup {
  /// Best first, with the CDN that `uuid` chooses, or none without one. Whether each serves a value is its own affair.
  [[nodiscard]] Ranking ranked(const std::optional<Uuid>& uuid) const;
  [[nodiscard]] bool is_git_only() const { return servers.empty() && cdns.empty() && !graphql; }

  Endpoints endpoints;
  std::vector<std::shared_ptr<FileSource>> servers;
  std::vector<std::shared_ptr<FileSource>> cdns;
  std::shared_ptr<GraphqlSource> graphql;
  std::shared_ptr<read::Source> git;
  std::shared_ptr<read::Source> rest;
};

/// Holds a store's sources and their health, and follows its settings. Safe for many threads.
class Roster {
 public:
  Roster(local::State& state, git::Remote& remote, ReadMode mode);
  Roster(const Roster&) = delete;
  Roster& operator=(const Roster&) = delete;
  ~Roster();

  /// The head of what this machine shows, which may have come from a cache.
  std::optional<log::Head> shown_head();
  /// Under the settings of that head.
  std::shared_ptr<const Lineup> lineup();

  Visibility& visibility() { return visibility_; }
  RaceResult race(std::vector<Runner> runners, Racetrack::Losers losers, const Patience& patience);

  std::vector<SourceHealth> health();
  /// The raw URL at which anyone who may read the store finds the record's present value.
  std::optional<std::string> url_of(const Uuid& uuid);

 private:
  std::shared_ptr<const Lineup> make_lineup(Endpoints endpoints);
  /// Lets the other processes on this machine know of the latencies, the counts, and above all the pauses asked for.
  void share_health();

  local::State& state_;
  git::Remote& remote_;
  Visibility visibility_{state_.notes, remote_};

  std::mutex mutex_;
  /// Apart from the host's, whose authority may be a private one.
  std::unique_ptr<net::HttpClient> web_;
  std::map<std::string, Health, std::less<>> healths_;
  std::map<std::string, std::string> settings_;
  std::shared_ptr<const Lineup> lineup_;
  std::atomic<Instant> next_sharing_;
  /// Last, since its runners use the rest.
  std::optional<Racetrack> racetrack_;
};

}  // namespace gitkv::sources
