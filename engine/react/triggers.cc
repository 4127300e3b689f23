#include "engine/react/triggers.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "engine/react/trigger_command.h"

namespace gitkv::react {

using namespace std::chrono_literals;

Triggers::Triggers(Store& store, const Rules& rules, const Options& options)
    : store_(store), rules_(rules), options_(options) {
  constexpr size_t kWorkers = 4;
  while (workers_.size() < kWorkers) workers_.emplace_back(&Triggers::work, this);
}

Triggers::~Triggers() {
  const std::scoped_lock lock(mutex_);
  stop_.raise();
  wake_.notify_all();
}

bool Triggers::has_triggers(const Entry& entry) const {
  return !collection_of(rules_, entry)->triggers.empty() && options_.instance.owns(entry.key.uuid());
}

void Triggers::resume(const std::vector<const Entry*>& latest, const TriggerProgress& progress,
                      const Departures& departures, const Patience& patience) {
  const auto done_through = [&](const Entry& entry) {
    const auto behind = progress.behind.find(entry.key.uuid());
    return behind != progress.behind.end() ? behind->second : progress.through;
  };
  const auto is_due = [&](const Entry* entry) {
    return has_triggers(*entry) && entry->revision > done_through(*entry);
  };
  const auto history = std::ranges::any_of(latest, is_due) ? store_.history(patience) : std::optional<History>();

  for (const Entry* last : latest) {
    if (!has_triggers(*last)) continue;
    std::vector<Entry> versions = is_due(last) ? history->versions(last->key.uuid()) : std::vector<Entry>();
    std::erase_if(versions, [&](const Entry& version) { return version.place() >= last->place(); });
    versions.push_back(*last);
    if (!versions.front().exists() && is_due(&versions.front()) && progress.through != Revision()) {
      const bool was_save = versions.size() > 1 && departures.is_save(versions[0], versions[1]);
      const std::scoped_lock lock(mutex_);
      lanes_[last->key.uuid()].ends_erased = !was_save;
    }
    for (auto version = versions.begin(); version != versions.end(); ++version) {
      const auto next = std::next(version);
      if (version->revision > done_through(*last)) {
        if (next == versions.end() || !departures.is_save(*version, *next)) add(*version);
        continue;
      }
      const ExpiryDay day =
          next == versions.end() ? progress.day : std::min(progress.day, ExpiryDay::of(next->published));
      const bool was_seen_to_expire = version->has_expired_by(day) && !progress.behind.contains(last->key.uuid());
      const Entry seen = was_seen_to_expire ? Entry(last->key) : *version;
      foresee_expiry(seen);
      const std::scoped_lock lock(mutex_);
      lanes_[last->key.uuid()].seen = seen;
    }
  }
}

void Triggers::add(const Entry& version) {
  if (!has_triggers(version)) return;
  const auto expiry = expiries_.find(version.key.uuid());
  if (expiry != expiries_.end() && expiry->second.expires < ExpiryDay::of(version.published))
    enqueue(expiry->second, expiry->second.revision);
  enqueue(version, {version.revision.number - 1});
  foresee_expiry(version);
}

void Triggers::add_erased(const Key& key, Revision revision) {
  Entry deletion(key);
  deletion.revision = revision;
  std::unique_lock lock(mutex_);
  lanes_[key.uuid()].ends_erased = true;
  lock.unlock();
  enqueue(deletion, revision);
}

void Triggers::foresee_expiry(const Entry& version) {
  expiries_.erase(version.key.uuid());
  if (!version.exists() || !version.expires) return;
  Entry& deletion = expiries_.emplace(version.key.uuid(), version.key).first->second;
  deletion.revision = version.revision;
  deletion.expires = version.expires;
  expired_by_ = std::min(expired_by_, *version.expires);
}

void Triggers::expire(ExpiryDay today) {
  if (today <= std::exchange(expired_by_, today)) return;
  std::erase_if(expiries_, [&](const auto& each) {
    const Entry& deletion = each.second;
    const bool is_due = deletion.expires < today;
    if (is_due) enqueue(deletion, deletion.revision);
    return is_due;
  });
}

void Triggers::enqueue(const Entry& version, Revision done_through) {
  const std::scoped_lock lock(mutex_);
  Lane& lane = lanes_[version.key.uuid()];
  if (lane.versions.empty()) lane.done_through = done_through;
  if (lane.awaits_repair && version.derived && version.exists()) lane.versions.pop_back();
  lane.versions.push_back(version);
  lane.awaits_repair = version.exists() && !version.derived;
  if (lane.awaits_repair) awaiting_repair_.insert(&lane);
  unfinished_.insert(&lane);
  activate(lane);
}

void Triggers::release(const std::unordered_set<Uuid>& being_repaired) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(awaiting_repair_, [&](Lane* lane) {
    lane->awaits_repair = lane->awaits_repair && being_repaired.contains(lane->versions.back().key.uuid());
    activate(*lane);
    return !lane->awaits_repair;
  });
}

void Triggers::activate(Lane& lane) {
  if (lane.is_active || !lane.has_work()) return;
  lane.is_active = true;
  ready_.push_back(&lane);
  wake_.notify_one();
}

void Triggers::tick() {
  const std::scoped_lock lock(mutex_);
  while (!resting_.empty() && resting_.begin()->first <= now()) {
    Lane& lane = *resting_.extract(resting_.begin()).mapped();
    lane.is_active = false;
    activate(lane);
  }
}

void Triggers::work() {
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, [&] { return stop_.is_raised() || !ready_.empty(); }), !stop_.is_raised()) {
    Lane& lane = *ready_.front();
    ready_.pop_front();
    const Entry& version = lane.versions.front();
    lock.unlock();
    try {
      announce(lane, version);
    } catch (const std::exception& failure) {
      lock.lock();
      if (!stop_.is_raised()) note_failure(lane, failure.what());
      continue;
    }
    lock.lock();
    lane.done_through = version.revision;
    lane.versions.pop_front();
    // A key can have several versions in one revision.
    if (!lane.versions.empty() && lane.versions.front().revision == lane.done_through) --lane.done_through.number;
    lane.is_active = false;
    stuck_.erase(&lane);
    if (lane.versions.empty()) unfinished_.erase(&lane);
    activate(lane);
  }
}

void Triggers::announce(Lane& lane, const Entry& version) {
  const Patience patience = stop_.patience();
  Content content = read_content(store_, version, patience);
  if (content.is_locked) throw Error(Fault::no_key, "the document can't be read without the store's password");
  if (!content.flaw.empty()) return;  // The next sound version is compared with the last.
  Event event{version, std::nullopt, std::move(content.value), version.value.is_encrypted(), lane.ends_erased};
  if (lane.seen) {
    event.before = read_content(store_, *lane.seen, patience).value;
    event.is_secret |= lane.seen->value.is_encrypted();
  }
  const std::vector<Trigger>& triggers = collection_of(rules_, version)->triggers;
  for (; lane.next_trigger < triggers.size(); ++lane.next_trigger, lane.failures = 0) {
    const Trigger& trigger = triggers[lane.next_trigger];
    if (concerns(event, trigger)) run_trigger(trigger, event, rules_.path.parent_path(), store_.address(), patience);
  }
  lane.next_trigger = 0;
  lane.ends_erased = false;
  lane.seen = version;
}

void Triggers::note_failure(Lane& lane, std::string_view cause) {
  constexpr Duration kPauseMax = 1min;
  const Entry& version = lane.versions.front();
  const Trigger& trigger = collection_of(rules_, version)->triggers[lane.next_trigger];
  if (lane.failures == trigger.retries) {
    stuck_.insert(&lane);
    options_.warn(fmt::format("{}: the trigger {} failed for revision {}, and will be tried again later: {}",
                              name_of(version.key), trigger.command.front(), version.revision.number, cause));
  }
  const Duration pause = std::min<Duration>(kPauseMax, 200ms * (1 << std::min(lane.failures++, 10)));
  if (!(options_.once && stuck_.contains(&lane))) resting_.emplace(now() + pause, &lane);
}

bool Triggers::is_busy() {
  const std::scoped_lock lock(mutex_);
  return unfinished_.size() > stuck_.size();
}

size_t Triggers::stuck() {
  const std::scoped_lock lock(mutex_);
  return stuck_.size();
}

std::vector<Key> Triggers::announced() {
  const std::scoped_lock lock(mutex_);
  std::vector<Key> keys;
  for (const auto& [uuid, lane] : lanes_) {
    if (!lane.versions.empty()) {
      keys.push_back(lane.versions.back().key);
    } else if (lane.seen && lane.seen->exists()) {
      keys.push_back(lane.seen->key);
    }
  }
  return keys;
}

TriggerProgress Triggers::progress(TriggerProgress added) {
  const std::scoped_lock lock(mutex_);
  for (const Lane* lane : unfinished_) added.behind[lane->versions.front().key.uuid()] = lane->done_through;
  return added;
}

}  // namespace gitkv::react
