#include "engine/sources/racetrack.h"

#include <algorithm>
#include <atomic>

namespace gitkv::sources {

/// What a race and its runners' threads share.
struct Racetrack::Heat {
  explicit Heat(std::vector<Runner> all)
      : runners(std::move(all)), ended(runners.size()), result_{.failures{runners.size(), std::nullopt}} {}

  void run(size_t number, const Patience& patience) {
    bool has_won = false;
    std::optional<Error> failure;
    try {
      has_won = runners[number].run(patience);
    } catch (const Error& error) {
      failure = error;
    } catch (const std::exception& error) {
      failure.emplace(Fault::io, error.what());
    }
    const std::scoped_lock lock(mutex_);
    result_.failures[number] = std::move(failure);
    if (has_won && !is_won.exchange(true)) result_.winner = number;
    ended[number] = true;
  }

  RaceResult result() {
    const std::scoped_lock lock(mutex_);
    return result_;
  }

  const std::vector<Runner> runners;
  std::vector<std::atomic<bool>> ended;
  std::atomic<bool> is_won = false;
  std::atomic<bool> is_called_off = false;

 private:
  std::mutex mutex_;
  RaceResult result_;
};

Racetrack::~Racetrack() {
  for (const Lane& lane : lanes_) lane.heat->is_called_off = true;
}

RaceResult Racetrack::race(std::vector<Runner> runners, Losers losers, const Patience& patience) {
  const auto heat = std::make_shared<Heat>(std::move(runners));
  if (heat->runners.size() == 1) {
    heat->run(0, patience);
    return heat->result();
  }
  const auto await = [&](const std::function<bool()>& ready) {
    if (patience.await([&] { return heat->is_won || ready(); })) return;
    heat->is_called_off = true;
    patience.check();
  };
  for (size_t number = 0; number < heat->runners.size(); ++number) {
    if (mode_ == ReadMode::hedged && number > 0) {
      const Runner& leader = heat->runners[number - 1];
      await([&, since = now()] {
        return heat->ended[number - 1] || !leader.head_start || now() - since >= leader.head_start();
      });
      if (heat->is_won) break;
    }
    start(heat, number);
  }
  await([&] { return std::ranges::all_of(heat->ended, std::identity()); });
  if (losers == Losers::give_up && mode_ == ReadMode::hedged) heat->is_called_off = true;
  return heat->result();
}

void Racetrack::start(const std::shared_ptr<Heat>& heat, size_t number) {
  const auto run = [heat, number] { heat->run(number, Patience([&] { return heat->is_called_off.load(); })); };
  const std::scoped_lock lock(mutex_);
  lanes_.remove_if([](const Lane& lane) { return lane.heat->ended[lane.number].load(); });
  lanes_.push_back({heat, number, std::jthread(run)});
}

}  // namespace gitkv::sources
