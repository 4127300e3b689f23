#include <atomic>

#include "engine/net/rate_limit.h"
#include "engine/sources/endpoints.h"
#include "engine/sources/health.h"
#include "engine/sources/racetrack.h"
#include "tests/unit/testing.h"

namespace gitkv::testing {
namespace {

using namespace std::chrono_literals;
using namespace sources;
using Strings = std::vector<std::string>;

/// The URLs of the file `p` in `r`; those that get the token start with a star. Nothing is sent to them.
Strings urls(const char* address, const std::map<std::string, std::string>& settings = {}) {
  const Endpoints endpoints = Endpoints::of(Address::parse(address), settings);
  Strings all;
  for (const std::vector<FileServer>& group : {endpoints.servers, endpoints.cdns}) {
    for (const FileServer& server : group)
      all.push_back((server.role == FileServer::Role::stranger ? "" : "*") + server.url("r", "p"));
  }
  if (endpoints.github)
    all.insert(all.end(), {"*" + endpoints.github->api_url(), "*" + endpoints.github->graphql_url()});
  return all;
}

TEST_CASE("a store's sources follow from its address and its host's kind") {
  CHECK(urls("https://github.com/o/n") ==
        Strings{"*https://raw.githubusercontent.com/o/n/r/p", "https://cdn.jsdelivr.net/gh/o/n@r/p",
                "https://rawcdn.githack.com/o/n/r/p", "https://cdn.statically.io/gh/o/n@r/p", "*https://api.github.com",
                "*https://api.github.com/graphql"});
  CHECK(urls("https://github.com/o/n", {{"cdns", "off"}}).size() == 3);
  CHECK(urls("https://github.com/o/n", {{"cdns", "of"}}).size() == 3);
  CHECK(urls("https://h.test/o/n.git", {{"host", "github"}}) ==
        Strings{"*https://h.test/raw/o/n/r/p", "*https://h.test/api/v3", "*https://h.test/api/graphql"});
  CHECK(urls("https://u@h.test:8443/git/o/n.git", {{"host", "gitea"}}) ==
        Strings{"*https://h.test:8443/git/api/v1/repos/o/n/raw/p?ref=r"});
  CHECK(urls("https://h.test/o/n.git").empty());
  CHECK(urls("git@github.com:o/n.git").empty());
}

TEST_CASE("no setting sends the token off the store's scheme, host and port") {
  const auto raw = [](const std::string& start) {
    return urls("https://h.test/o/n", {{"raw", start + "/{ref}/{path}"}});
  };
  CHECK(raw("https://H.test") == Strings{"*https://H.test/r/p"});
  CHECK(raw("//other.test") == Strings{"*https://h.test//other.test/r/p"});
  for (const std::string other :
       {"http://h.test", "https://h.test:444", "https://h.test.other.test", "https://raw.h.test"}) {
    CHECK(raw(other) == Strings{other + "/r/p"});
  }
  for (const char* bad :
       {"https://h.test@other.test", "https://h.test{ref}", "https://{owner}.test", "https://h.test\\.other.test",
        "https://other.test#h.test", "file://h.test", "h.test", "https://h.test/a\r\nb", "https://h.test/{name}"}) {
    CHECK(raw(bad).empty());
  }
}

TEST_CASE("a pause is as long as the server asks, by its own clock") {
  const auto pause = [](const net::Response& response) -> Duration {
    try {
      net::check_rate_limit(response, "it");
      return 0s;
    } catch (const net::RateLimited& limited) {
      return limited.pause();
    }
  };
  const std::string date = "Thu, 01 Jan 1970 00:01:40 GMT";
  CHECK(pause({429, {{"retry-after", "7"}}}) == 7s);
  CHECK(pause({503, {{"retry-after", "Thu, 01 Jan 1970 00:02:00 GMT"}, {"date", date}}}) == 20s);
  CHECK(pause({403, {{"x-ratelimit-remaining", "0"}, {"x-ratelimit-reset", "130"}, {"date", date}}}) == 30s);
  CHECK(pause({403, {{"x-ratelimit-remaining", "9"}, {"x-ratelimit-reset", "130"}}, "a secondary rate limit"}) == 1min);
  CHECK(pause({429, {{"retry-after", "4000000000"}}}) == 1h);
  CHECK(pause({403, {{"x-ratelimit-remaining", "9"}}}) == 0s);
  CHECK(pause({200, {{"x-ratelimit-remaining", "0"}}}) == 0s);
}

TEST_CASE("a source is not asked beyond its quota") {
  Health health("it", {3, 1h});
  int asked = 0;
  const auto ask = [&] { health.attempt(true, [&] { return ++asked > 0; }); };
  for (int turn = 0; turn < 3; ++turn) ask();
  CHECK(fails_with("too often", ask));
  CHECK(asked == 3);
}

TEST_CASE("a hedged race asks no more than it must, and doesn't wait for its losers") {
  std::atomic<int> started = 0;
  std::atomic<int> interrupted = 0;
  const auto forever = [] { return Duration::max(); };
  const Runner winning{[&](const Patience&) { return ++started > 0; }, forever};
  const Runner failing{[&](const Patience&) -> bool { throw Error(Fault::unreachable, "down"); }, forever};
  const Runner stuck{[&](const Patience& own) { return own.await([] { return false; }) || ++interrupted == 0; },
                     [] { return 1ms; }};
  {
    Racetrack track(ReadMode::hedged);
    const RaceResult result = track.race({failing, stuck, winning, winning}, Racetrack::Losers::finish, {});
    CHECK(result.winner == 2);
    CHECK(result.failures[0].has_value());
    CHECK(started == 1);
    CHECK(interrupted == 0);
    CHECK_FALSE(track.race({failing, failing}, Racetrack::Losers::finish, {}).winner);
    CHECK(fails_with("in time", [&] { track.race({stuck, failing}, Racetrack::Losers::finish, Patience(1ms)); }));
  }
  CHECK(interrupted == 2);
}

TEST_CASE("a lone runner needs no thread") {
  const Runner here{
      [caller = std::this_thread::get_id()](const Patience&) { return std::this_thread::get_id() == caller; }};
  CHECK(Racetrack(ReadMode::race).race({here}, Racetrack::Losers::finish, {}).winner == 0);
}

}  // namespace
}  // namespace gitkv::testing
