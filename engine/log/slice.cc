#include "engine/log/slice.h"

#include <fmt/core.h>

#include <algorithm>
#include "engine/log/guards.h"

namespace gitkv::log {
namespace {

git::PackReader fetch_tail(git::Fetcher& remote, ObjectId tip, std::optional<ObjectId> known,
                           const Patience& patience) {
  std::optional<git::PackReader> pack;
  reading_log([&] { pack = remote.fetch({.wants = {tip}, .have = known, .limits = kTailLimits}, patience); });
  return std::move(*pack);
}

Diverged rewound(const Position& known) {
  return Diverged{
      fmt::format("the store's log has been rewound: it no longer holds revision {} (commit {}), "
                  "which this machine has seen",
                  known.head.revision.number, known.commit.hex())};
}

}  // namespace

Head read_head(const git::PackReader& pack, ObjectId commit) {
  const std::optional<ObjectId> blob = pack.file(commit, kHeadFile);
  if (!blob)
    throw Error(Fault::damaged, fmt::format("the commit {} on {} is not part of a gitkv log", commit.hex(), kLogRef));
  return decode_head(pack.blob(*blob, kTailLimits.object_bytes));
}

Slice::Slice(git::Fetcher& remote, ObjectId tip, Revision after, Selection selection, const Patience& patience)
    : pack_(fetch_tail(remote, tip, std::nullopt, patience)), after_(after) {
  reading_log([&] {
    read_tip(tip);
    read_tail(remote, std::move(selection), patience);
  });
}

Slice::Slice(git::Fetcher& remote, ObjectId tip, const Position& known, Selection selection, const Patience& patience)
    : pack_(fetch_tail(remote, tip, known.commit, patience)), after_(known.head.revision) {
  reading_log([&] { continue_from(remote, tip, known, std::move(selection), patience); });
}

void Slice::continue_from(git::Fetcher& remote, ObjectId tip, const Position& known, Selection selection,
                          const Patience& patience) {
  if (!pack_.has(tip)) throw rewound(known);
  read_tip(tip);
  if (tip_.head.store != known.head.store) {
    throw Diverged("the repository now holds another store than the one that this machine knows");
  }
  require_not_replaced(tip_.head, known.head);
  if (tip_.head.revision <= after_) throw rewound(known);
  const bool same_epoch = tip_.head.epoch == known.head.epoch;
  if (!same_epoch) after_ = {};

  // Ancestry is cut at a checkpoint. Across one, the time of the known revision shows that it is the same revision.
  const bool crosses_checkpoint = known.head.revision < tip_.head.checkpoint();
  selection.times |= crosses_checkpoint;
  const ObjectId before_tail = read_tail(remote, std::move(selection), patience);
  if (!crosses_checkpoint) {
    if (same_epoch && before_tail != known.commit && !digests_continue(known.head)) throw rewound(known);
  } else if (known.head.revision >= outline_.first) {
    // A log that has been repaired since need not hold it.
    const auto time =
        outline_.times.begin() + static_cast<ptrdiff_t>(known.head.revision.number - outline_.first.number);
    if (*time != known.head.time && std::find(time, outline_.times.end(), kLostTime) == outline_.times.end())
      throw rewound(known);
  }
}

void Slice::read_tip(ObjectId commit) { tip_ = {commit, read_head(pack_, commit)}; }

ObjectId Slice::read_tail(git::Fetcher& remote, Selection selection, const Patience& patience) {
  const Revision start = std::max(after_, tip_.head.checkpoint());
  History tail{.first = start.next()};
  ObjectId commit = tip_.commit;
  for (Revision expected = tip_.head.revision; expected > start; --expected.number) {
    // A cache sends the digests in place of the commits that they cover.
    if (tip_.head.digest && expected <= tip_.head.digest->last && !pack_.has(commit)) {
      read_digests();
      break;
    }
    const Head head = read_head(pack_, commit);
    if (head.revision != expected) throw Error(Fault::damaged, "the log is damaged: its revisions are out of order");
    tail.times.push_back(head.time);
    tail.receipts.insert(tail.receipts.end(), head.receipts.begin(), head.receipts.end());
    if (const std::optional<ObjectId> changes = pack_.file(commit, kChangesFile)) changes_.push_back(*changes);
    commit = head.previous;
  }
  std::ranges::reverse(tail.times);
  std::ranges::reverse(tail.receipts);
  std::ranges::reverse(changes_);
  uint64_t bytes = 0;
  for (const ObjectId& changes : changes_) bytes += pack_.blob_size(changes).value_or(0);
  if (bytes > kTailLimits.object_bytes)
    throw Error(Fault::damaged, "the log is damaged: too much has changed since its checkpoint");

  std::vector<Run> runs = tip_.head.runs;
  std::erase_if(runs, [&](const Run& run) { return run.last <= after_; });
  only_ = selection.only;
  outline_ = runs_.emplace(remote, std::move(runs), std::move(selection), patience).outline();
  outline_.extend(std::move(tail));
  return commit;
}

void Slice::read_digests() {
  const std::string file = pack_.blob(tip_.head.digest->blob, kFileBytesMax);
  std::string_view text = file;
  digests_ = take_digests(text);
  digests_.push_back(*tip_.head.digest);
}

void Slice::for_each_digested(const EntrySink& sink) const {
  for (const Digest& digest : digests_) {
    const std::string file = pack_.blob(digest.blob, kFileBytesMax);
    decode_entries(std::string_view(file).substr(file.find('\n') + 1), sink);
  }
}

bool Slice::digests_continue(const Head& known) const {
  bool agrees = !digests_.empty();
  for_each_digested(
      [&](const Entry& entry) { agrees &= entry.revision != known.revision || entry.published == known.time; });
  return agrees;
}

void Slice::for_each_entry(const EntrySink& sink) const {
  const EntrySink selected = [&](Entry entry) {
    if (entry.revision > tip_.head.revision) throw Error(Fault::damaged, "the log holds an entry from its future");
    if (entry.revision > after_ && (!only_ || only_->contains(entry.key.uuid()))) sink(std::move(entry));
  };
  reading_log([&] {
    runs_->for_each_entry(selected, after_);
    for_each_digested(selected);
    for (const ObjectId& changes : changes_) decode_entries(pack_.blob(changes, kFileBytesMax), selected);
  });
}

std::vector<Entry> Slice::entries() const {
  std::vector<Entry> all;
  for_each_entry([&](Entry entry) { all.push_back(std::move(entry)); });
  std::ranges::sort(all, {}, &Entry::place);
  return all;
}

}  // namespace gitkv::log
