#include "engine/publish/batch.h"

#include <algorithm>
#include <map>
#include <set>

namespace gitkv::publish {
namespace {

using namespace std::chrono_literals;
using local::Queued;

constexpr Duration kFoldWindow = 1s;

/// An editor's backup, or a temp file that is about to be renamed: worth a longer wait to see it go.
bool looks_temporary(const Key& key) {
  const std::string& text = key.text();
  return text.ends_with("~\"") || text.ends_with(".tmp\"") || text.ends_with(".lock\"") || text.ends_with("-journal\"");
}

bool has_lingered(const Queued& queued, Time time) {
  const Duration age = time - queued.queued_at;
  const bool clock_was_set_back = age < -1s;
  return queued.exact || clock_was_set_back || age >= (looks_temporary(queued.change.key) ? 2s : Duration(kLinger));
}

uint64_t bytes_of(const Change& change) {
  return (change.value ? change.value->size : 0) + (change.append ? change.append->size() : 0) +
         (change.xattrs.empty() ? 0 : kXattrBytesMax / 16);
}

size_t start_of_write(const std::vector<Queued>& queue, size_t at) {
  while (at > 0 && queue[at - 1].write == queue[at].write) --at;
  return at;
}

size_t end_of_write(const std::vector<Queued>& queue, size_t at) {
  for (++at; at < queue.size() && queue[at].write == queue[at - 1].write;) ++at;
  return at;
}

/// How many changes fit.
size_t choose_end(const std::vector<Queued>& queue, BatchLimit limit, std::optional<Time> lingering_at) {
  uint64_t bytes = 0;
  for (size_t at = 0; at < queue.size(); ++at) {
    if (lingering_at && !has_lingered(queue[at], *lingering_at)) return start_of_write(queue, at);
    bytes += bytes_of(queue[at].change);
    if (at >= limit.changes || bytes > limit.bytes || queue[at].rejection) {
      return std::max(start_of_write(queue, at), end_of_write(queue, 0));
    }
  }
  return queue.size();
}

/// An editor saves by moving a file away and making it again. Others must not see the gap, so a batch that would
/// end inside it ends before it; or after it, if that is the only way to have a batch.
size_t avoid_gap_in_save(const std::vector<Queued>& queue, size_t end) {
  std::map<local::ChangeId, size_t> removals;
  for (size_t at = 0; at < end; ++at) {
    if (queue[at].change.action == Change::Action::remove) removals[queue[at].id] = at;
  }
  for (size_t at = end; at < queue.size(); ++at) {
    const auto removal = removals.find(queue[at].previous);
    if (removal == removals.end() || queue[at].queued_at - queue[removal->second].queued_at > kFoldWindow) continue;
    if (const size_t before = start_of_write(queue, removal->second); before > 0)
      return avoid_gap_in_save(queue, before);
    if (at == end) return end_of_write(queue, at);
  }
  return end;
}

/// Moves each change into the next one on its key, where they are close enough in time. Returns which are now void.
std::set<size_t> fold(std::vector<Queued>& queue) {
  std::set<size_t> folded;
  std::map<Uuid, size_t> last_on_key;
  // Both ends of a rename stay where they are: erasure follows a record's history across them.
  std::set<Uuid> sources;
  for (const Queued& queued : queue) {
    if (queued.change.renamed_from) sources.insert(*queued.change.renamed_from);
  }
  const auto is_rename = [&](const Change& change) {
    return change.renamed_from || (change.action == Change::Action::remove && sources.contains(change.key.uuid()));
  };
  for (size_t at = 0; at < queue.size(); ++at) {
    Queued& later = queue[at];
    const auto [last, is_first] = last_on_key.try_emplace(later.change.key.uuid(), at);
    const size_t earlier_at = std::exchange(last->second, at);
    Queued& earlier = queue[earlier_at];
    if (is_first || earlier.exact || later.exact || later.queued_at - earlier.queued_at > kFoldWindow) continue;
    if (is_rename(earlier.change)) continue;
    // A directory that is replaced keeps its `off`, and one that is made again must not.
    if (earlier.change.action == Change::Action::remove && earlier.change.key.space() == Key::Space::directory)
      continue;
    later.change = merge(std::move(earlier.change), std::move(later.change));
    later.queued_at = earlier.queued_at;
    folded.insert(earlier_at);
  }
  return folded;
}

}  // namespace

Batch take_batch(std::vector<Queued> queue, BatchLimit limit, std::optional<Time> lingering_at) {
  size_t end = choose_end(queue, limit, lingering_at);
  if (end == 0) return {};
  // A limit of one is how a rejected write is singled out.
  if (limit.changes > 1 && !queue.front().rejection) end = avoid_gap_in_save(queue, end);
  queue.erase(queue.begin() + static_cast<ptrdiff_t>(end), queue.end());

  Batch batch{.changes = end, .last_change = queue.back().id, .is_retry = queue.front().rejection.has_value()};
  const std::set<size_t> folded = limit.folds ? fold(queue) : std::set<size_t>();
  for (size_t at = 0; at < end; ++at) {
    if (batch.writes.empty() || batch.writes.back().id != queue[at].write)
      batch.writes.push_back({queue[at].write, {}});
    if (!folded.contains(at)) batch.writes.back().changes.push_back(std::move(queue[at].change));
  }
  return batch;
}

}  // namespace gitkv::publish
