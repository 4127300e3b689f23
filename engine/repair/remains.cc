#include "engine/repair/remains.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "engine/log/guards.h"
#include "engine/log/slice.h"
#include "engine/record/encoding.h"

namespace gitkv::repair {
namespace {

/// The branch may have been pointed at some long history that is no log at all.
constexpr int kCommitsMax = 4096;
constexpr int kStrangeCommitsMax = 64;

class RemainsReader {
 public:
  RemainsReader(git::Remote& remote, const Patience& patience) : remote_(remote), patience_(patience) {}

  Remains read(ObjectId tip) {
    read_tail(tip);
    if (const log::Head* head = remains_.newest(); head != nullptr && head->digest) read_digests(*head->digest);
    std::set<ObjectId> manifests;
    for (const log::Head& head : remains_.heads) {
      for (const log::Run& run : head.runs) {
        if (manifests.insert(run.manifest).second) bearing(run.first, [&] { read_run(run); });
      }
    }
    return std::move(remains_);
  }

 private:
  /// Runs `work`, and notes the damage that stops it as a loss in `revision`. Returns whether none did.
  bool bearing(Revision revision, const std::function<void()>& work) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (!log::is_damage(error)) throw;
      remains_.lose(revision, error.what());
      return false;
    }
  }

  void read_tail(ObjectId commit) {
    std::optional<git::PackReader> pack = try_fetch({.wants = {commit}, .limits = log::kTailLimits});
    const bool is_one_pack = pack.has_value();
    for (int count = 0, strange = 0; commit && count < kCommitsMax && strange < kStrangeCommitsMax; ++count) {
      // A revision that is lost whole shows by its missing time.
      const bool is_read = bearing(kRevisionMax, [&] {
        if (!is_one_pack)
          pack = remote_.fetch({.wants = {commit}, .without_parents = true, .limits = log::kTailLimits}, patience_);
        read_revision(*pack, commit);
      });
      if (!is_read) ++strange;
      if (!is_one_pack && !is_read) pack = fetch_bare(commit);
      commit = pack ? pack->commit(commit).value_or(git::Commit()).parent : ObjectId();
    }
  }

  std::optional<git::PackReader> try_fetch(const git::Fetch& fetch) {
    try {
      return remote_.fetch(fetch, patience_);
    } catch (const git::Unfetchable&) {
      return std::nullopt;
    }
  }

  /// A commit whose files may not be had.
  std::optional<git::PackReader> fetch_bare(ObjectId commit) {
    git::Fetch fetch{.wants = {commit},
                     .without_parents = true,
                     .without_blobs = true,
                     .may_be_partial = true,
                     .limits = log::kTailLimits};
    try {
      return try_fetch(fetch);
    } catch (const Error& error) {
      if (error.fault() != Fault::unreachable) throw;
    }
    fetch.without_blobs = false;
    return try_fetch(fetch);
  }

  void read_revision(const git::PackReader& pack, ObjectId commit) {
    const log::Head& head = remains_.heads.emplace_back(log::read_head(pack, commit));
    if (head.revision > kRevisionMax) return;
    remains_.set_time(head.revision, head.time);
    remains_.receipts.insert(remains_.receipts.end(), head.receipts.begin(), head.receipts.end());
    if (const std::optional<ObjectId> changes = pack.file(commit, log::kChangesFile)) {
      bearing(head.revision,
              [&] { read_entries(pack.blob(*changes, log::kShardBytesMax), head.revision, head.revision); });
    }
  }

  /// They repeat the tail, so they make up for its losses, and their own cost nothing.
  void read_digests(const log::Digest& newest) {
    std::vector<ObjectId> earlier;
    const Sink decode = [&](std::string_view text) {
      for (const log::Digest& digest : log::take_digests(text)) earlier.push_back(digest.blob);
      read_entries(text, {1}, std::min(newest.last, kRevisionMax));
    };
    read_files({newest.blob}, log::kShardBytesMax, kRevisionMax, decode);
    read_files(std::exchange(earlier, {}), log::kShardBytesMax, kRevisionMax, decode);
  }

  void read_run(const log::Run& run) {
    if (run.last > kRevisionMax) return;
    const git::PackReader pack =
        remote_.fetch({.wants = {run.manifest}, .limits = {log::kManifestBytesMax}}, patience_);
    const log::Manifest manifest = log::decode_manifest(pack.blob(run.manifest, log::kManifestBytesMax));
    std::set<ObjectId> shards;
    for (const std::vector<log::Shard>* section : {&manifest.latest, &manifest.past}) {
      for (const log::Shard& shard : *section) shards.insert(shard.blob);
    }
    read_files({shards.begin(), shards.end()}, log::kShardBytesMax, run.first,
               [&](std::string_view text) { read_entries(text, run.first, run.last); });
    read_files({manifest.receipts}, log::kFileBytesMax, kRevisionMax, [&](std::string_view text) {
      std::ranges::move(log::decode_receipts(text), std::back_inserter(remains_.receipts));
    });
    read_files({manifest.times}, log::kFileBytesMax, run.first, [&](std::string_view text) {
      Revision revision = run.first;
      for (const Time time : log::decode_times(text, run))
        remains_.set_time(std::exchange(revision, revision.next()), time);
    });
  }

  void read_files(std::vector<ObjectId> blobs, uint64_t size_max, Revision first, const Sink& decode) {
    const auto take = [&](const std::vector<ObjectId>& fetched, const git::PackReader& pack) {
      for (const ObjectId& blob : fetched) bearing(first, [&] { decode(pack.blob(blob, size_max)); });
    };
    const auto lose = [&](ObjectId /*blob*/, const Error& error) { remains_.lose(first, error.what()); };
    git::fetch_apart(remote_, {.wants = std::move(blobs), .limits = {size_max}}, take, lose, patience_);
  }

  void read_entries(std::string_view text, Revision first, Revision last) {
    while (!text.empty()) {
      patience_.check();
      bearing(first, [&] {
        const Entry entry = decode_entry(take_until(text, '\n'));
        if (entry.revision < first || entry.revision > last ||
            remains_.entries.emplace(entry.place(), entry).first->second != entry) {
          throw Error(Fault::damaged, "an entry of " + entry.key.display() + " is out of place in the log");
        }
      });
    }
  }

  git::Remote& remote_;
  const Patience& patience_;
  Remains remains_;
};

}  // namespace

void Faults::add(std::string words) {
  constexpr size_t kShownMax = 20;
  if (count++ < kShownMax) first.push_back(std::move(words));
}

void Faults::add(const Faults& others) {
  for (const std::string& words : others.first) add(words);
  count += others.count - others.first.size();
}

Remains Remains::read(git::Remote& remote, ObjectId tip, const Patience& patience) {
  return tip ? RemainsReader(remote, patience).read(tip) : Remains();
}

void Remains::absorb(Remains other) {
  std::ranges::move(other.heads, std::back_inserter(heads));
  entries.merge(other.entries);
  for (size_t at = 0; at < other.times.size(); ++at) set_time({at + 1}, other.times[at]);
  std::ranges::move(other.receipts, std::back_inserter(receipts));
  if (other.first_loss) first_loss = std::min(*other.first_loss, first_loss.value_or(kRevisionMax));
}

void Remains::set_time(Revision revision, Time time) {
  if (times.size() < revision.number) times.resize(revision.number, log::kLostTime);
  if (times[revision.number - 1] == log::kLostTime) times[revision.number - 1] = time;
}

void Remains::lose(Revision revision, std::string words) {
  first_loss = std::min(revision, first_loss.value_or(revision));
  faults.add(std::move(words));
}

const log::Head* Remains::newest() const {
  return heads.empty() ? nullptr : &*std::ranges::max_element(heads, {}, &log::Head::revision);
}

bool Remains::is_whole_before(Revision revision) const {
  // An earlier repair has left revisions without a time, and has said itself what that meant.
  const log::Head* head = newest();
  if (head == nullptr || first_loss.value_or(revision) < revision || times.size() < revision.number) return false;
  return std::none_of(times.begin() + static_cast<ptrdiff_t>(std::min(head->checkpoint(), revision).number),
                      times.begin() + static_cast<ptrdiff_t>(revision.number),
                      [](Time time) { return time == log::kLostTime; });
}

}  // namespace gitkv::repair
