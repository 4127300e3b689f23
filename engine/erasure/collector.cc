#include "engine/erasure/collector.h"

#include "engine/git/local_repository.h"
#include "engine/record/refs.h"

namespace gitkv::erasure {

using publish::Proposal;

Time Collector::safe_time(bool trust_clock, const Patience& patience) {
  if (const std::optional<git::HostTime> host = remote_.clock(patience)) return std::min(wall_time(), host->now);
  if (trust_clock) return wall_time();
  throw Error(Fault::not_supported,
              "the host doesn't tell its time, and a clock that runs ahead would erase too "
              "much; check this machine's, and run `gitkv gc --trust-clock`");
}

Collected Collector::collect(bool trust_clock, const Patience& patience) {
  Collected collected{.day = ExpiryDay::of(wall_time())};
  const auto position = state_.index.position();
  const bool has_retention = position && position->head.retention().span;
  if (has_retention || !state_.index.expired_before(collected.day, 1).empty()) {
    const Time time = safe_time(trust_clock, patience);
    collected.day = ExpiryDay::of(time);
    collected.expired_records = remove_expired(collected.day, patience);
    publisher_.revise(
        [&](const log::Head& head) -> std::optional<Proposal> {
          Proposal proposal;
          apply_retention(head, time, proposal, patience);
          for (const Entry& entry : state_.index.expired_before(collected.day)) {
            if (!entry.exists()) proposal.erasure.keys.insert(entry.key.uuid());
          }
          collected.old_versions = proposal.erasure.versions.size();
          return proposal.erasure.is_empty() ? std::optional<Proposal>() : proposal;
        },
        patience);
  }
  prune(false, patience);
  return collected;
}

uint64_t Collector::remove_expired(ExpiryDay today, const Patience& patience) {
  std::vector<Entry> expired = state_.index.expired_before(today);
  uint64_t removed = 0;
  // Each has a branch and a tag.
  size_t chunk_size = publish::HostLimits::of(remote_.address()).changes_per_push / 2;
  while (!expired.empty()) {
    const auto chunk = expired.end() - static_cast<ptrdiff_t>(std::min(chunk_size, expired.size()));
    std::set<Uuid> records;
    for (auto entry = chunk; entry != expired.end(); ++entry) records.insert(entry->key.uuid());
    size_t count = 0;
    try {
      publisher_.revise(
          [&](const log::Head& /*head*/) -> std::optional<Proposal> {
            Proposal proposal;
            // A tag that was added by hand renews a record too.
            for (const auto& [uuid, actual] : publisher_.list_record_refs(records, patience)) {
              const std::optional<Entry> entry = state_.index.published(uuid);
              if (!entry || !entry->is_record() || entry->is_present_on(today) || actual != refs_of(entry)) continue;
              Change removal(entry->key, Change::Action::remove);
              removal.base = Base::of(entry);
              removal.expires.emplace(entry->expires);
              proposal.writes.push_back({{}, {std::move(removal)}});
            }
            count = proposal.writes.size();
            return count == 0 ? std::optional<Proposal>() : proposal;
          },
          patience);
    } catch (const Error& error) {
      if (error.fault() != Fault::refused || records.size() == 1) throw;
      chunk_size = records.size() / 2;
      continue;
    }
    removed += count;
    expired.erase(chunk, expired.end());
  }
  return removed;
}

void Collector::apply_retention(const log::Head& head, Time time, Proposal& proposal, const Patience& patience) {
  const std::optional<std::chrono::days> span = head.retention().span;
  if (!span) return;
  const History history = history_.current(patience);
  const Revision horizon =
      span->count() == 0 ? head.revision : std::min(head.revision, history.revision_at(time - *span));
  proposal.erasure = erasure_of(history.outdated_by(horizon));
  if (!proposal.erasure.is_empty()) proposal.retained_from = horizon;
}

log::Erasure Collector::erasure_of(const std::vector<Entry>& entries) {
  log::Erasure erasure;
  for (const Entry& entry : entries) {
    const Uuid& uuid = entry.key.uuid();
    erasure.versions.emplace(entry.place(), uuid);
    const std::optional<Entry> last = entry.exists() ? std::nullopt : state_.index.published(uuid);
    if (last && last->place() == entry.place()) erasure.keys.insert(uuid);
  }
  return erasure;
}

Purged Collector::purge(const Key& key, const Patience& patience) {
  std::map<Place, Entry> erased;
  publisher_.revise(
      [&](const log::Head& /*head*/) -> std::optional<Proposal> {
        const History history = history_.current(patience);
        std::vector<Entry> versions = history.versions(key.uuid());
        erased.clear();
        add_earlier_names(history, versions, erased);
        for (const Entry& entry : versions) erased.emplace(entry.place(), entry);
        if (!versions.empty() && versions.back().exists()) erased.erase(versions.back().place());
        add_cleared_conflicts(history, key, erased);

        Proposal proposal;
        std::vector<Entry> entries;
        for (const auto& [place, entry] : erased) entries.push_back(entry);
        proposal.erasure = erasure_of(entries);
        return entries.empty() ? std::optional<Proposal>() : proposal;
      },
      patience);

  Purged purged{.pruned = prune(true, patience)};
  std::set<ObjectId> blobs;
  for (const auto& [place, entry] : erased) {
    if (entry.is_record()) ++purged.versions;
    if (entry.value.size > 0) blobs.insert(entry.value.blob);
  }
  std::set<Uuid> reported{key.uuid()};
  history_.current(patience).for_each([&](const Entry& entry) {
    if (blobs.contains(entry.value.blob) && reported.insert(entry.key.uuid()).second)
      purged.sharing.push_back(entry.key);
  });
  return purged;
}

void Collector::add_cleared_conflicts(const History& history, const Key& key, std::map<Place, Entry>& erased) {
  std::set<Uuid> names{key.uuid()};
  for (const auto& [place, entry] : erased) names.insert(entry.key.uuid());
  history.for_each([&](const Entry& entry) {
    if (entry.key.space() != Key::Space::conflict || !names.contains(entry.key.contested().uuid())) return;
    const std::optional<Entry> last = state_.index.published(entry.key.uuid());
    if (last && !last->exists()) erased.emplace(entry.place(), entry);
  });
}

void Collector::add_earlier_names(const History& history, const std::vector<Entry>& versions,
                                  std::map<Place, Entry>& erased) {
  std::map<Uuid, std::vector<Entry>> versions_of;
  for (std::vector<Entry> arrivals = versions; !arrivals.empty();) {
    const Entry arrival = std::move(arrivals.back());
    arrivals.pop_back();
    if (!arrival.renamed_from) continue;
    const auto [known, is_new] = versions_of.try_emplace(*arrival.renamed_from);
    if (is_new) known->second = history.versions(*arrival.renamed_from);
    const std::vector<Entry>& source = known->second;

    // What that name held from its creation to the rename. Its lives before and after are other records.
    const auto end = std::ranges::upper_bound(source, arrival.place(), {}, &Entry::place);
    auto start = end;
    if (start != source.begin() && !std::prev(start)->exists()) --start;
    while (start != source.begin() && std::prev(start)->exists()) --start;
    for (auto version = start; version != end; ++version) {
      const bool is_last = std::next(version) == source.end();
      if (!is_last && erased.emplace(version->place(), *version).second) arrivals.push_back(*version);
    }
    // The tombstone still names the key, so it goes too if it has nothing left to hide.
    const auto is_erased = [&](const Entry& entry) { return !entry.exists() || erased.contains(entry.place()); };
    if (!std::ranges::all_of(source, is_erased)) continue;
    for (const Entry& version : source) erased.emplace(version.place(), version);
  }
}

bool Collector::prune(bool thoroughly, const Patience& patience) {
  if (remote_.address().scheme != Address::Scheme::local) return false;
  constexpr std::string_view kNote = "pruned through";
  const std::optional<log::Position> position = state_.index.position();
  const auto epoch = static_cast<int64_t>(position ? position->head.epoch.number : 0);
  if (!thoroughly && state_.notes.number(kNote) >= epoch) return true;
  const FileLock turn = remote_.take_turn(patience);
  git::LocalRepository(remote_.address().path).prune(thoroughly, patience);
  state_.notes.set_number(kNote, epoch);
  return true;
}

}  // namespace gitkv::erasure
