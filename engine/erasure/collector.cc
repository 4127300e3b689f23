#include "engine/erasure/collector.h"

#include <algorithm>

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
          collected.old_versions = proposal.erasure.versions.size();
          add_removed(collected.day, proposal.erasure, patience);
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
  size_t chunk_size =
      publish::HostLimits::of(remote_.address()).changes_per_push(state_.index.position().value().head) / 2;
  while (!expired.empty()) {
    const auto chunk = expired.end() - static_cast<ptrdiff_t>(std::min(chunk_size, expired.size()));
    std::set<Uuid> records;
    for (auto entry = chunk; entry != expired.end(); ++entry) records.insert(entry->key.uuid());
    size_t count = 0;
    try {
      publisher_.revise(
          [&](const log::Head& head) -> std::optional<Proposal> {
            Proposal proposal;
            publish::RecordRefs actual;
            if (!head.is_packed()) actual = publisher_.list_record_refs(records, patience);
            for (const Uuid& uuid : records) {
              const std::optional<Entry> entry = state_.index.published(uuid);
              if (!entry || !entry->is_record() || entry->is_present_on(today)) continue;
              // A tag that was added by hand renews a record too.
              if (!head.is_packed() && actual[uuid] != refs_of(entry)) continue;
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
  for (const Entry& entry : history.outdated_by(horizon)) add(entry, proposal.erasure);
  if (!proposal.erasure.is_empty()) proposal.retained_from = horizon;
}

void Collector::add_removed(ExpiryDay today, log::Erasure& erasure, const Patience& patience) {
  std::set<Uuid> removed;
  for (const Entry& entry : state_.index.expired_before(today)) {
    if (!entry.exists()) removed.insert(entry.key.uuid());
  }
  const Lineage lineage = read_lineage(removed, patience);
  std::map<Place, Entry> earlier;
  for (const Uuid& uuid : removed) add_earlier_names(lineage, uuid, earlier);
  for (const auto& [place, entry] : earlier) add(entry, erasure);
  erasure.keys.merge(removed);
}

void Collector::add(const Entry& entry, log::Erasure& erasure) {
  const Uuid& uuid = entry.key.uuid();
  erasure.versions.emplace(entry.place(), uuid);
  const std::optional<Entry> last = entry.exists() ? std::nullopt : state_.index.published(uuid);
  if (last && last->place() == entry.place()) erasure.keys.insert(uuid);
}

Purged Collector::purge(const Key& key, const Patience& patience) {
  std::map<Place, Entry> erased;
  publisher_.revise(
      [&](const log::Head& /*head*/) -> std::optional<Proposal> {
        const Lineage lineage = read_lineage({key.uuid()}, patience);
        const std::vector<Entry>& versions = lineage.at(key.uuid());
        erased.clear();
        add_earlier_names(lineage, key.uuid(), erased);
        for (const Entry& entry : versions) erased.emplace(entry.place(), entry);
        if (!versions.empty() && versions.back().exists()) erased.erase(versions.back().place());
        add_cleared_conflicts(history_.current(patience), {key.uuid()}, erased);

        Proposal proposal;
        for (const auto& [place, entry] : erased) add(entry, proposal.erasure);
        return erased.empty() ? std::optional<Proposal>() : proposal;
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

void Collector::erase_plaintext(const Patience& patience) {
  const std::optional<log::Position> position = state_.index.position();
  if (!position || position->head.unerased.empty() || position->head.frozen) return;
  publisher_.revise(
      [&](const log::Head& head) -> std::optional<Proposal> {
        if (head.unerased.empty()) return std::nullopt;
        const Lineage lineage = read_lineage(head.unerased, patience);
        std::map<Place, Entry> past;
        for (const Uuid& uuid : head.unerased) {
          const std::vector<Entry>& versions = lineage.at(uuid);
          add_earlier_names(lineage, uuid, past);
          for (size_t at = 0; at + 1 < versions.size(); ++at) past.emplace(versions[at].place(), versions[at]);
        }
        add_cleared_conflicts(history_.current(patience), head.unerased, past);
        Proposal proposal{.erases_plaintext = true};
        for (const auto& [place, entry] : past) {
          if (entry.value.is_plaintext()) add(entry, proposal.erasure);
        }
        return proposal;
      },
      patience);
  prune(true, patience);
}

void Collector::add_cleared_conflicts(const History& history, std::set<Uuid> names, std::map<Place, Entry>& erased) {
  for (const auto& [place, entry] : erased) names.insert(entry.key.uuid());
  history.for_each([&](const Entry& entry) {
    if (entry.key.space() != Key::Space::conflict || !names.contains(entry.key.contested().uuid())) return;
    const std::optional<Entry> last = state_.index.published(entry.key.uuid());
    if (last && !last->exists()) erased.emplace(entry.place(), entry);
  });
}

Collector::Lineage Collector::read_lineage(const std::set<Uuid>& keys, const Patience& patience) {
  Lineage lineage;
  const ObjectId tip = state_.index.position().value().commit;
  for (std::set<Uuid> unread = keys; !unread.empty();) {
    for (const Uuid& uuid : unread) lineage[uuid];
    const log::Slice slice(remote_, tip, Revision(), {.past = true, .only = std::exchange(unread, {})}, patience);
    for (const Entry& entry : slice.entries()) {
      lineage[entry.key.uuid()].push_back(entry);
      if (entry.renamed_from && !lineage.contains(*entry.renamed_from)) unread.insert(*entry.renamed_from);
    }
  }
  return lineage;
}

void Collector::add_earlier_names(const Lineage& lineage, const Uuid& uuid, std::map<Place, Entry>& erased) {
  for (std::vector<Entry> arrivals = lineage.at(uuid); !arrivals.empty();) {
    const Entry arrival = std::move(arrivals.back());
    arrivals.pop_back();
    if (!arrival.renamed_from) continue;
    const std::vector<Entry>& source = lineage.at(*arrival.renamed_from);

    // What that name held from its creation to the rename. Its lives before and after are other records.
    const auto end = std::ranges::upper_bound(source, arrival.place(), {}, &Entry::place);
    auto start = end;
    const bool left_first =
        start != source.begin() && !std::prev(start)->exists() && std::prev(start)->revision == arrival.revision;
    if (left_first) --start;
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
