#include "engine/sources/lookout.h"

#include <algorithm>
#include <limits>

#include "engine/sources/mirror.h"
#include "engine/sources/stale_view.h"

namespace gitkv::sources {
namespace {

using namespace std::chrono_literals;

/// Git has no quota, and nearly always answers first.
constexpr Duration kGitHeadStart = 1s;
constexpr Duration kLookTimeMax = 8s;

}  // namespace

/// Each runner writes its own member, and the racetrack's lock publishes that of the winner.
struct Lookout::Answers {
  void add(const std::vector<Sighting>& more) {
    const std::scoped_lock lock(mutex_);
    sightings_.insert(sightings_.end(), more.begin(), more.end());
  }

  std::vector<Sighting> newest_first() {
    const std::scoped_lock lock(mutex_);
    std::ranges::stable_sort(sightings_, std::greater(), &Sighting::revision);
    return sightings_;
  }

  git::Refs refs;
  /// Git's answer was that we may not read the repository, or that there is none.
  std::optional<Error> refusal;
  ObjectId by_graphql;

 private:
  std::mutex mutex_;
  std::vector<Sighting> sightings_;
};

read::Seen Lookout::refresh(const Patience& patience) {
  read::Seen seen;
  with_caches_behind([&](const read::RefLister& list) { seen = follower_.refresh(list, patience); }, patience);
  return seen;
}

ObjectId Lookout::find_log(const Patience& patience) {
  ObjectId commit;
  with_caches_behind([&](const read::RefLister& list) { commit = git::target(list({}), log::kLogRef); }, patience);
  return commit;
}

void Lookout::with_caches_behind(const std::function<void(const read::RefLister&)>& exchange,
                                 const Patience& patience) {
  const std::shared_ptr<const Lineup> lineup = roster_.lineup();
  if (lineup->is_git_only()) return exchange([&](ObjectId /*known*/) { return follower_.list_log_refs(patience); });
  std::shared_ptr<Answers> answers;
  try {
    exchange([&](ObjectId known) { return race(*lineup, known, answers = std::make_shared<Answers>(), patience); });
  } catch (const Error& error) {
    if (error.fault() == Fault::unreachable && answers) show_newest(*lineup, *answers, patience);
    throw;
  }
}

git::Refs Lookout::race(const Lineup& lineup, ObjectId known, const std::shared_ptr<Answers>& answers,
                        const Patience& patience) {
  std::vector<Runner> runners;
  const auto ask_git = [&follower = follower_, &health = lineup.git->health, answers](const Patience& own) {
    try {
      return health.attempt(false, [&] {
        answers->refs = follower.list_log_refs(own);
        return true;
      });
    } catch (const Error& error) {
      if (is_passing(error)) throw;
      answers->refusal = error;
      return true;
    }
  };
  runners.push_back({ask_git, [] { return kGitHeadStart; }});

  if (lineup.graphql && lineup.graphql->has_token()) {
    runners.push_back({[graphql = lineup.graphql, answers](const Patience& own) {
      return graphql->health.attempt(false, [&] {
        answers->by_graphql = graphql->log_commit(own.within(kLookTimeMax)).value_or(ObjectId());
        return bool(answers->by_graphql);
      });
    }});
  }

  for (const std::shared_ptr<FileSource>& source : lineup.servers) {
    if (source->is_stranger()) continue;
    runners.push_back({[&state = state_, source, answers](const Patience& own) {
      source->health.attempt(false, [&] {
        const auto look = [&] { return Mirror(*source, {}).look(StaleView(state).shown(), own.within(kLookTimeMax)); };
        std::optional<std::vector<Sighting>> sightings = look();
        if (!sightings && source->find_login(own)) sightings = look();
        if (sightings) answers->add(*sightings);
        return sightings.has_value();
      });
      return false;
    }});
  }

  const RaceResult result = roster_.race(std::move(runners), Racetrack::Losers::finish, patience);
  if (!result.winner) throw Error(*result.failures.front());
  if (result.winner == 0) {
    if (answers->refusal) throw Error(*answers->refusal);
    lineup.git->health.count_win(0);
    return answers->refs;
  }
  lineup.graphql->health.count_win(0);
  if (answers->by_graphql == known) return {{log::kLogRef, known}};
  // The news has to come by git. And were GraphQL's copy behind ours, its word would look like a rewound log.
  answers->add({{answers->by_graphql, {std::numeric_limits<uint64_t>::max()}}});
  if (result.failures.front()) throw Error(*result.failures.front());
  return follower_.list_log_refs(patience);
}

void Lookout::show_newest(const Lineup& lineup, Answers& answers, const Patience& patience) {
  StaleView view(state_);
  const std::optional<log::Position> shown = view.shown();
  const log::Position from = shown.value_or(log::Position());
  for (const Sighting& sighting : answers.newest_first()) {
    if (sighting.commit == from.commit || sighting.revision <= from.head.revision) return;
    for (const std::shared_ptr<FileSource>& source : lineup.servers) {
      if (source->is_stranger()) continue;
      Mirror mirror(*source, state_.directory.path());
      std::optional<log::Slice> slice;
      try {
        source->health.attempt(false, [&] {
          slice = shown ? log::Slice(mirror, sighting.commit, *shown, {}, patience)
                        : log::Slice(mirror, sighting.commit, Revision(), {}, patience);
          return true;
        });
        return view.extend(from.commit, *slice, source->health.name());
      } catch (const Error& error) {
        if (error.fault() == Fault::interrupted) throw;
        if (patience.exhausted()) return;
      }
    }
  }
}

}  // namespace gitkv::sources
