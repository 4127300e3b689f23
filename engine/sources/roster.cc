#include "engine/sources/roster.h"

#include <algorithm>

#include "engine/record/commits.h"
#include "engine/sources/stale_view.h"

namespace gitkv::sources {
namespace {

using namespace std::chrono_literals;

/// A CDN is no place for bulk reads, however they come about.
constexpr Quota kCdnQuota{300, 500ms};
/// GitHub allows a workflow 1,000 of each an hour, and a user 5,000, which other programs share.
constexpr Quota kGraphqlQuota{200, 5s};
constexpr Quota kRestQuota{50, 10s};

}  // namespace

Ranking Lineup::ranked(const std::optional<Uuid>& uuid) const {
  Ranking all(servers.begin(), servers.end());
  if (uuid && !cdns.empty())
    all.push_back(cdns[static_cast<unsigned char>(uuid->key_commit.bytes().front()) % cdns.size()]);
  all.insert(all.end(), {graphql, git, rest});
  std::erase(all, nullptr);
  return all;
}

Roster::Roster(local::State& state, git::Remote& remote, ReadMode mode)
    : state_(state), remote_(remote), next_sharing_(now() + 1s), racetrack_(mode) {}

Roster::~Roster() {
  racetrack_.reset();
  share_health();
}

std::optional<log::Head> Roster::shown_head() {
  std::optional<log::Position> position = StaleView(state_).shown();
  return position ? std::move(position->head) : std::optional<log::Head>();
}

std::shared_ptr<const Lineup> Roster::lineup() {
  std::map<std::string, std::string> settings;
  if (std::optional<log::Head> head = remote_.http() != nullptr ? shown_head() : std::nullopt)
    settings = std::move(head->settings);
  const std::scoped_lock lock(mutex_);
  if (!lineup_ || settings != settings_) {
    lineup_ = make_lineup(Endpoints::of(remote_.address(), settings));
    settings_ = std::move(settings);
  }
  return lineup_;
}

std::shared_ptr<const Lineup> Roster::make_lineup(Endpoints endpoints) {
  const bool is_git_only = endpoints.servers.empty() && endpoints.cdns.empty() && !endpoints.github;
  const auto health = [&](const std::string& name, Quota quota = {}) -> Health& {
    const auto [found, is_new] = healths_.try_emplace(name, name, quota);
    if (is_new && !is_git_only) found->second.load(state_.notes);
    return found->second;
  };
  git::HttpAccess* host = remote_.http();
  const auto file_source = [&](const FileServer& server, Quota quota) {
    if (!web_) web_ = std::make_unique<net::HttpClient>("");
    return std::make_shared<FileSource>(server, server.role == FileServer::Role::host ? host->client : *web_,
                                        server.role == FileServer::Role::stranger ? nullptr : &host->credentials,
                                        endpoints.github.has_value(), health(server.name, quota));
  };
  auto lineup = std::make_shared<Lineup>();
  for (const FileServer& server : endpoints.servers) lineup->servers.push_back(file_source(server, {}));
  for (const FileServer& cdn : endpoints.cdns) lineup->cdns.push_back(file_source(cdn, kCdnQuota));
  lineup->git = read::git_source(remote_, health("git"));
  if (endpoints.github) {
    lineup->graphql = std::make_shared<GraphqlSource>(*endpoints.github, *host, health("graphql", kGraphqlQuota));
    lineup->rest = rest_source(*endpoints.github, *host, health("rest", kRestQuota));
  }
  lineup->endpoints = std::move(endpoints);
  return lineup;
}

RaceResult Roster::race(std::vector<Runner> runners, Racetrack::Losers losers, const Patience& patience) {
  RaceResult result = racetrack_->race(std::move(runners), losers, patience);
  if (Instant due = next_sharing_; now() >= due && next_sharing_.compare_exchange_strong(due, now() + 1s))
    share_health();
  return result;
}

void Roster::share_health() {
  std::vector<Health*> unsaved;
  if (const std::scoped_lock lock(mutex_); lineup_ && !lineup_->is_git_only()) {
    for (auto& [name, health] : healths_) {
      if (!health.is_saved()) unsaved.push_back(&health);
    }
  }
  if (unsaved.empty()) return;
  try {
    state_.database.transact([&] {
      for (Health* health : unsaved) health->save(state_.notes);
    });
  } catch (const Error&) {
    // It is only advice, and a full disk must not fail a read.
  }
}

std::vector<SourceHealth> Roster::health() {
  const std::shared_ptr<const Lineup> current = lineup();
  Ranking all = current->ranked(std::nullopt);
  all.insert(all.begin() + std::ssize(current->servers), current->cdns.begin(), current->cdns.end());
  std::vector<SourceHealth> reports;
  for (const auto& source : all) reports.push_back(source->health.report());
  return reports;
}

std::optional<std::string> Roster::url_of(const Uuid& uuid) {
  const std::optional<log::Head> head = shown_head();
  const std::shared_ptr<const Lineup> current = lineup();
  const FileServer* raw = current->endpoints.raw();
  if (raw == nullptr || !head || head->is_packed()) return std::nullopt;
  return raw->url(uuid.text(), kValueFile);
}

}  // namespace gitkv::sources
