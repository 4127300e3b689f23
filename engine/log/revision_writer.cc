#include "engine/log/revision_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "engine/base/random.h"
#include "engine/git/object_hash.h"
#include "engine/log/merge.h"
#include "engine/log/slice.h"
#include "engine/record/encoding.h"

namespace gitkv::log {
namespace {

constexpr uint64_t kDigestRevisions = 8;
/// A digest of this many replaces the short ones that it spans.
constexpr uint64_t kLongDigestRevisions = 64;

void count(Totals& totals, const Applied& applied) {
  for (const auto& [uuid, transition] : applied.transitions) {
    if (transition.before && transition.before->is_record()) {
      --totals.records;
      totals.bytes -= transition.before->value.size;
    }
    if (transition.after.is_record()) {
      ++totals.records;
      totals.bytes += transition.after.value.size;
    }
  }
}

/// The revisions since the checkpoint, with the one being written.
History read_tail(const Head& head, const Applied& applied, git::Remote& remote, const Patience& patience) {
  History history;
  if (head.revision > head.checkpoint().next()) {
    const Slice tail(remote, head.previous, head.checkpoint(), Selection::everything(), patience);
    history = tail.outline();
    history.entries = tail.entries();
  }
  history.extend({head.revision, {head.time}, applied.entries, applied.receipts, {}});
  return history;
}

/// The changes files from the last digest up to the revision before `head`, joined.
std::string undigested_changes(const Head& head, const git::PackReader& pack) {
  std::string text;
  ObjectId commit = head.previous;
  for (uint64_t left = head.revision.number - 1 - head.digested().number; left > 0; --left) {
    if (const std::optional<ObjectId> blob = pack.file(commit, kChangesFile))
      text.insert(0, pack.blob(*blob, kFileBytesMax));
    commit = read_head(pack, commit).previous;
  }
  return text;
}

/// The file of the digest that ends with `head` and its `changes`.
std::string next_digest(const Head& head, std::string_view changes, git::Remote& remote, const Patience& patience) {
  git::Fetch fetch{.wants = {head.previous}, .have = head.anchor};
  if (head.digest) fetch.wants.push_back(head.digest->blob);
  const git::PackReader pack = remote.fetch(fetch, patience);

  std::vector<Digest> earlier;
  if (head.digest) {
    const std::string file = pack.blob(head.digest->blob, kFileBytesMax);
    std::string_view text = file;
    earlier = take_digests(text);
    earlier.push_back(*head.digest);
  }
  std::vector<ObjectId> replaced;
  if (head.tail_length() % kLongDigestRevisions == 0) {
    std::erase_if(earlier, [&](const Digest& digest) {
      const bool is_spanned = head.revision.number - digest.last.number < kLongDigestRevisions;
      if (is_spanned) replaced.push_back(digest.blob);
      return is_spanned;
    });
  }

  std::string text = encode_digests(earlier);
  if (!replaced.empty()) {
    const git::PackReader files = remote.fetch({.wants = replaced}, patience);
    for (const ObjectId& blob : replaced) {
      const std::string file = files.blob(blob, kFileBytesMax);
      text.append(file, file.find('\n') + 1);
    }
  }
  return text.append(undigested_changes(head, pack)).append(changes);
}

/// The runs of the checkpoint that adds `newest` to the `older`.
std::vector<Run> next_runs(const std::vector<Run>& older, const Run& newest, const Erasure& erasure,
                           git::ObjectBuilder& objects, git::Remote& remote, const Patience& patience) {
  std::vector<uint64_t> weights;
  std::ranges::transform(older, std::back_inserter(weights), &Run::weight);
  weights.push_back(newest.weight);
  std::optional<FetchedRuns> touched;
  if (!erasure.is_empty()) touched.emplace(remote, older, Selection{.past = true, .only = erasure.touched()}, patience);

  std::vector<Run> runs;
  size_t at = 0;
  for (const size_t size : plan_merges(weights)) {
    if (at == older.size()) break;
    const auto group = older.begin() + static_cast<ptrdiff_t>(at);
    if (size > 1) {
      runs.push_back(merge_runs({group, group + static_cast<ptrdiff_t>(size)}, erasure, objects, remote, patience));
    } else {
      runs.push_back(touched ? touched->without(erasure, at, objects) : *group);
    }
    at += size;
  }
  runs.push_back(newest);
  return runs;
}

std::vector<git::TreeItem> tree_of_values(const std::vector<ObjectId>& blobs, const Applied& applied) {
  std::unordered_set<ObjectId, git::IdHash> unplaced(blobs.begin(), blobs.end());
  std::vector<git::TreeItem> items;
  for (const Entry& entry : applied.entries) {
    if (unplaced.erase(entry.value.blob) == 1) add_value(items, entry.value.blob.hex(), entry.key.uuid(), entry.value);
  }
  return items;
}

ObjectId write_keep(std::vector<git::TreeItem> items, const std::vector<ObjectId>& parents, Revision revision,
                    git::ObjectBuilder& objects) {
  return objects.commit(objects.tree(std::move(items)), parents, commit_date(revision),
                        fmt::format("Values of revision {}\n", revision.number));
}

Position write_log_commit(Head head, const std::string& changes, git::ObjectBuilder& objects) {
  const ObjectId commit = log_commit(head, encode_head(head), changes, objects);
  return {commit, std::move(head)};
}

}  // namespace

Head next_head(const std::optional<Position>& last, Time own_time, const std::optional<git::HostTime>& host) {
  const auto rounded = [](Time time) -> Time { return std::chrono::floor<std::chrono::milliseconds>(time); };
  const Time time = rounded(host ? host->now : own_time);
  Head head = last ? last->head
                   : Head{.store = random_id(), .settings = {{"layout", "branches"}}, .time = time, .leapt_from = time};
  head.revision = head.revision.next();
  // A clock that runs ahead shows as one leap. If the log would have to go back beyond that, ours is behind instead.
  const Time latest = rounded(host ? host->latest : own_time);
  const Duration tolerance = host ? Duration(std::chrono::minutes(1)) : std::chrono::days(1);
  const bool ran_ahead = head.time - tolerance > latest && latest >= head.leapt_from;
  if (time - head.time > std::chrono::hours(1)) head.leapt_from = head.time;
  head.time = ran_ahead ? latest : std::max(head.time, time);
  head.previous = last ? last->commit : ObjectId();
  if (head.digest && head.digest->last.next() == head.revision) head.anchor = head.previous;
  head.receipts.clear();
  return head;
}

Position write_revision(Head head, const Applied& applied, const std::vector<ObjectId>& new_values,
                        const Erasure& erasure, TailLimit limit, git::ObjectBuilder& objects, git::Remote& remote,
                        const Patience& patience) {
  count(head.totals, applied);
  std::string changes;
  for (const Entry& entry : applied.entries) {
    if (changes.size() <= limit.bytes) changes += encode_entry(entry) + "\n";
  }
  head.tail_bytes += changes.size();

  if (erasure.is_empty() && head.tail_bytes <= limit.bytes && head.tail_length() <= limit.revisions) {
    head.receipts = applied.receipts;
    std::vector<git::TreeItem> kept = tree_of_values(new_values, applied);
    std::optional<ObjectId> digest;
    if (head.tail_length() % kDigestRevisions == 0) {
      digest = objects.blob(next_digest(head, changes, remote, patience));
      kept.push_back({kDigestFile, *digest});
    }
    if (!head.keep) {
      head.keep = write_keep(std::move(kept), {}, head.revision, objects);
    } else if (!kept.empty()) {
      head.keep = write_keep(std::move(kept), {head.keep}, head.revision, objects);
    }
    if (digest) head.digest = {head.revision, head.keep, *digest};
    return write_log_commit(std::move(head), changes, objects);
  }

  History tail = read_tail(head, applied, remote, patience);
  std::erase_if(tail.entries, [&](const Entry& entry) { return erasure.erases(entry); });
  head.runs = next_runs(head.runs, write_run(std::move(tail), objects), erasure, objects, remote, patience);
  if (!erasure.is_empty()) head.epoch = head.revision;
  head.tail_bytes = 0;
  head.digest.reset();
  head.anchor.reset();
  std::vector<ObjectId> run_commits;
  std::ranges::transform(head.runs, std::back_inserter(run_commits), &Run::commit);
  head.keep = write_keep({}, run_commits, head.revision, objects);
  return write_log_commit(std::move(head), "", objects);
}

ObjectId log_commit(const Head& head, std::string_view head_text, std::string_view changes,
                    git::ObjectBuilder& objects) {
  std::vector<git::TreeItem> files{{kHeadFile, objects.blob(head_text)}};
  if (!changes.empty()) files.push_back({kChangesFile, objects.blob(changes)});
  std::vector<ObjectId> parents;
  if (head.previous && head.revision != head.checkpoint()) parents.push_back(head.previous);
  return objects.commit(objects.tree(std::move(files)), parents, commit_date(head.revision),
                        fmt::format("Revision {}\n", head.revision.number));
}

std::vector<size_t> plan_merges(const std::vector<uint64_t>& weights) {
  constexpr uint64_t kRatio = 3;
  constexpr ptrdiff_t kGroupMin = 3;  // Merging pairs would rewrite each entry about twice as often.
  std::vector<size_t> sizes;
  uint64_t newer = 0;
  for (auto start = weights.rbegin(); start != weights.rend();) {
    auto end = std::next(start);
    for (uint64_t group = *start; end != weights.rend() && group + *end <= kRatio * newer; ++end) group += *end;
    if (end - start < kGroupMin) end = std::next(start);
    sizes.push_back(end - start);
    newer = std::accumulate(start, end, newer);
    start = end;
  }
  std::ranges::reverse(sizes);
  return sizes;
}

}  // namespace gitkv::log
