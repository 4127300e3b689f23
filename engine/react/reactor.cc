#include "engine/react/reactor.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/react/session.h"

namespace gitkv::react {
namespace {

using namespace std::chrono_literals;

/// How often it looks at its timers, and at a local repository, where a look costs next to nothing.
constexpr Duration kTick = 50ms;

/// Says when a chore is due again: after `interval`, and never so soon that it takes over a twentieth of the time.
class Chore {
 public:
  explicit Chore(Duration interval) : interval_(interval) {}

  void run_if_due(const std::function<void()>& work) {
    const Instant start = now();
    if (start < due_) return;
    work();
    due_ = now() + std::max(interval_, 20 * (now() - start));
  }

 private:
  Duration interval_;
  Instant due_;
};

/// Each rules file and instance goes its own way through the log.
Path resumption_path(Store& store, const Rules& rules, Instance instance) {
  const Path directory = store.state_directory() / "react";
  make_directories(directory, 0700);
  const std::string name = Value::of(rules.path.native()).blob.hex().substr(0, 16);
  return directory / fmt::format("{}-{}-of-{}", name, instance.index + 1, instance.count);
}

class Reactor {
 public:
  Reactor(Store& store, const Rules& rules, const Options& options)
      : store_(store),
        rules_(rules),
        options_(options),
        path_(resumption_path(store, rules, options.instance)),
        poll_interval_(store.address().scheme == Address::Scheme::local ? kTick : store.max_age()),
        scanning_(std::max<Duration>(2s, 10 * poll_interval_)) {}

  void run(const Patience& patience) {
    try {
      take_place(patience);
      follow(patience);
    } catch (const Error&) {
      save();
      if (options_.once || !patience.exhausted()) throw;
      return;
    }
    save();
    session_->require_success();
  }

 private:
  /// One process at a time has the place, and runs the triggers.
  void take_place(const Patience& patience) {
    const Path lock = Path(path_) += ".lock";
    lock_ = FileLock::try_take(lock);
    if (!lock_) {
      options_.warn(fmt::format("another reactor is running these rules here; {}",
                                options_.once ? "triggers are left to it" : "waiting to take over from it"));
    }
    while (!lock_ && !options_.once) {
      patience.sleep(250ms);
      patience.check();
      lock_ = FileLock::try_take(lock);
    }
    saved_ = Resumption::load(path_);
  }

  /// Returns only with Options::once.
  void follow(const Patience& patience) {
    Backoff backoff(100ms, std::max<Duration>(5s, 4 * poll_interval_));
    Instant last_success = now();
    for (std::string reported;; patience.check()) {
      try {
        const bool has_sent = step(patience);
        if (options_.once && !has_sent && !session_->is_busy()) return;
        last_success = now();
        backoff.reset();
        reported.clear();
        if (!has_sent) patience.sleep(kTick);
      } catch (const Error& error) {
        if (!is_passing(error) || patience.exhausted() || now() - last_success > options_.outage_max) throw;
        if (std::exchange(reported, error.what()) != error.what()) options_.warn(reported);
        next_look_ = {};
        patience.sleep(backoff.next());
      }
    }
  }

  /// Returns whether it sent repairs.
  bool step(const Patience& patience) {
    if (!session_) open(patience);
    scanning_.run_if_due([&] {
      store_.take_in_hand_edits(patience);
      store_.read_clock(patience);
    });
    if (now() >= next_look_) look(patience);
    const bool has_sent = session_->act(patience);
    if (has_sent) next_look_ = {};
    if (!has_sent) saving_.run_if_due([&] { save(); });
    return has_sent;
  }

  void open(const Patience& patience) {
    store_.refresh(patience);  // First, or a scan would make a store of any repository.
    const Store::Protection protection = store_.protection();
    if (protection != Store::Protection::none && !store_.unlock() && protection == Store::Protection::sealed)
      throw Error(Fault::no_key, "the store is sealed; set GITKV_PASSWORD or GITKV_PASSWORD_FILE");
  }

  void look(const Patience& patience) {
    const Instant asked = now();
    Store::News news = store_.news(bookmark_, patience);
    next_look_ = now() + poll_interval_;
    if (news.is_whole) {
      Resumption start = session_ ? session_->resumption() : first_resumption(news);
      std::vector<Key> announced = session_ ? session_->announced() : std::vector<Key>();
      session_.emplace(store_, rules_, options_, std::move(start), std::move(announced), lock_.has_value());
    }
    session_->hear(std::move(news), asked);
  }

  [[nodiscard]] Resumption first_resumption(const Store::News& news) const {
    const bool resumes = saved_.store_id == news.store_id;
    Resumption start = resumes ? saved_ : Resumption{news.store_id};
    // Left in a unit or a crontab, "now" must not drop what is owed at each start.
    if (options_.triggers_since && !(resumes && options_.triggers_since == Options::kNow))
      start.triggers = {std::min(*options_.triggers_since, news.revision), {}, ExpiryDay::of(store_.exact_time())};
    return start;
  }

  void save() {
    if (!lock_ || !session_) return;
    const Resumption& reached = session_->resumption();
    if (reached == saved_) return;
    reached.save(path_);
    saved_ = reached;
  }

  Store& store_;
  const Rules& rules_;
  const Options& options_;
  Path path_;
  Duration poll_interval_;
  Chore scanning_;
  Chore saving_{250ms};
  std::optional<FileLock> lock_;
  Resumption saved_;
  Store::Bookmark bookmark_;
  Instant next_look_;
  std::optional<Session> session_;
};

}  // namespace

void run_reactor(Store& store, const Rules& rules, const Options& options, const Patience& patience) {
  store.expect_bulk_work();
  Reactor(store, rules, options).run(patience);
}

}  // namespace gitkv::react
