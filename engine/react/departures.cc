#include "engine/react/departures.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace gitkv::react {

using namespace std::chrono_literals;

void Departures::add(Store::News news, Instant asked) {
  asked_ = asked;
  for (Entry& entry : news.entries) {
    if (collection_of(rules_, entry) == nullptr) {
      note_backup(entry);
      continue;
    }
    const Uuid uuid = entry.key.uuid();
    if (auto held = held_.extract(uuid); held && !is_save(held.mapped().deletion, entry))
      ready_.push_back(std::move(held.mapped().deletion));
    if (entry.exists() || entry.derived) {
      ready_.push_back(std::move(entry));
    } else {
      // The writer's clock may be behind ours, so it is believed only about the time before we followed the log.
      const Duration age = news.is_whole ? std::max<Duration>(0s, wall_time() - entry.published) : 0s;
      held_.emplace(uuid, Held{std::move(entry), asked - age});
    }
  }
}

void Departures::note_backup(const Entry& entry) {
  if (entry.exists() && entry.renamed_from && is_editors_file(entry.key.string().value_or(""))) {
    origins_.insert_or_assign(entry.key.uuid(), *entry.renamed_from);
    set_aside_.insert_or_assign(*entry.renamed_from, entry.revision);
  } else if (const auto origin =
                 entry.exists() ? decltype(origins_)::node_type() : origins_.extract(entry.key.uuid())) {
    set_aside_.erase(origin.mapped());
  }
}

std::vector<Entry> Departures::release() {
  std::erase_if(held_, [&](const auto& each) {
    const Held& held = each.second;
    const bool is_due = asked_ - held.since >= span_for(held.deletion);
    if (is_due) ready_.push_back(held.deletion);
    return is_due;
  });
  return std::exchange(ready_, {});
}

Duration Departures::span_for(const Entry& deletion) const {
  constexpr Duration kBackupSpan = 10min;
  const auto renamed = set_aside_.find(deletion.key.uuid());
  return renamed != set_aside_.end() && renamed->second == deletion.revision ? grace_ + kBackupSpan : grace_;
}

bool Departures::is_save(const Entry& deletion, const Entry& next) const {
  return !deletion.exists() && !deletion.derived && next.published - deletion.published <= span_for(deletion);
}

bool Departures::is_waiting() const {
  return std::ranges::any_of(held_, [&](const auto& each) { return span_for(each.second.deletion) == grace_; });
}

std::map<Uuid, Revision> Departures::held_after() const {
  std::map<Uuid, Revision> revisions;
  for (const auto& [uuid, held] : held_) revisions[uuid] = {held.deletion.revision.number - 1};
  return revisions;
}

std::vector<Entry> Departures::stand_ins(Store& store, const Patience& patience) const {
  std::vector<Entry> entries;
  if (held_.empty()) return entries;
  const History history = store.history(patience);
  for (const auto& [uuid, held] : held_) {
    const std::vector<Entry> versions = history.versions(uuid);
    const auto deletion = std::ranges::lower_bound(versions, held.deletion.place(), {}, &Entry::place);
    if (deletion != versions.begin()) entries.push_back(*std::prev(deletion));
  }
  return entries;
}

}  // namespace gitkv::react
