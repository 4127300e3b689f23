#include "engine/log/fetched_runs.h"

#include <algorithm>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/log/guards.h"

namespace gitkv::log {

std::vector<Time> decode_times(std::string_view text, const Run& run) {
  if (static_cast<uint64_t>(std::ranges::count(text, '\n')) != run.last.number - run.first.number + 1 ||
      !text.ends_with('\n')) {
    throw Error(Fault::damaged, "a run of the log is damaged: it lacks a time for some revision");
  }
  std::vector<Time> times;
  while (!text.empty())
    times.push_back(from_unix_milliseconds(parse_integer<int64_t>(take_until(text, '\n')).value_or(-1)));
  return times;
}

FetchedRuns::FetchedRuns(git::Fetcher& remote, std::vector<Run> runs, Selection selection, const Patience& patience)
    : runs_(std::move(runs)), selection_(std::move(selection)) {
  if (!runs_.empty()) reading_log([&] { fetch(remote, patience); });
}

void FetchedRuns::fetch(git::Fetcher& remote, const Patience& patience) {
  // They number about the logarithm of the history.
  constexpr size_t kRunsMax = 256;
  if (runs_.size() > kRunsMax) throw Error(Fault::damaged, "the log's head is damaged: it has too many runs");
  git::Fetch tables{.limits = {kManifestBytesMax, 8 * kManifestBytesMax}};
  for (const Run& run : runs_) tables.wants.push_back(run.manifest);
  const git::PackReader manifests = remote.fetch(tables, patience);
  git::Fetch files;
  std::set<ObjectId> shards;
  for (const Run& run : runs_) {
    const Manifest& manifest =
        manifests_.emplace_back(decode_manifest(manifests.blob(run.manifest, kManifestBytesMax)));
    for (const ObjectId& shard : selected_shards(manifest)) {
      if (!shards.insert(shard).second)
        throw Error(Fault::damaged, "a manifest of the log is damaged: it repeats a shard");
      files.wants.push_back(shard);
      files.limits.total_bytes += kShardBytesMax;
    }
    if (selection_.times) files.wants.push_back(manifest.times);
    if (selection_.receipts) files.wants.push_back(manifest.receipts);
  }
  if (!selection_.times && !selection_.receipts) files.limits.object_bytes = kShardBytesMax;
  if (!files.wants.empty()) pack_ = remote.fetch(files, patience);
}

void FetchedRuns::for_each_entry(const EntrySink& sink, Revision after) const {
  for (const Manifest& manifest : manifests_) {
    for (const ObjectId& shard : selected_shards(manifest))
      decode_entries(pack_->blob(shard, kShardBytesMax), sink, after);
  }
}

std::string FetchedRuns::read(const Shard& shard) const { return pack_->blob(shard.blob, kShardBytesMax); }

History FetchedRuns::outline() const {
  History whole;
  for (size_t at = 0; at < runs_.size(); ++at) {
    const Manifest& manifest = manifests_[at];
    History part{.first = runs_[at].first, .receipts_after = manifest.receipts_after};
    if (selection_.times) part.times = decode_times(pack_->blob(manifest.times, kFileBytesMax), runs_[at]);
    if (selection_.receipts) part.receipts = decode_receipts(pack_->blob(manifest.receipts, kFileBytesMax));
    whole.extend(std::move(part));
  }
  return whole;
}

Run FetchedRuns::without(const Erasure& erasure, size_t index, git::ObjectBuilder& objects) const {
  Run run = runs_.at(index);
  Manifest manifest = manifests_.at(index);
  for (std::vector<Shard>* section : {&manifest.latest, &manifest.past}) {
    for (const Shard& shard : std::exchange(*section, {})) {
      const std::string text = is_selected(shard) ? read(shard) : "";
      std::vector<Line> lines;
      for (std::string_view rest = text; !rest.empty();) lines.push_back(Line::take(rest));
      const size_t erased =
          std::erase_if(lines, [&](const Line& line) { return erasure.erases(line.uuid, line.place); });
      run.weight -= erased;
      ShardWriter rewritten(objects);
      if (erased > 0) std::ranges::for_each(lines, [&](const Line& line) { rewritten.add(line); });
      std::ranges::copy(erased == 0 ? std::vector{shard} : rewritten.finish(), std::back_inserter(*section));
    }
  }
  if (run.weight != runs_[index].weight) write_manifest(manifest, run, objects);
  return run;
}

bool FetchedRuns::is_selected(const Shard& shard) const {
  if (!selection_.only) return true;
  const auto wanted = selection_.only->lower_bound(shard.first);
  return wanted != selection_.only->end() && *wanted <= shard.last;
}

std::vector<ObjectId> FetchedRuns::selected_shards(const Manifest& manifest) const {
  std::vector<ObjectId> blobs;
  const auto select = [&](const std::vector<Shard>& shards) {
    for (const Shard& shard : shards) {
      if (is_selected(shard)) blobs.push_back(shard.blob);
    }
  };
  if (selection_.past) select(manifest.past);
  select(manifest.latest);
  return blobs;
}

}  // namespace gitkv::log
