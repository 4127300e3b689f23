#include "engine/log/fetched_runs.h"

#include <algorithm>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv::log {
namespace {

std::vector<Time> decode_times(std::string_view text, const Run& run) {
  std::vector<Time> times;
  while (!text.empty())
    times.push_back(from_unix_milliseconds(parse_integer<int64_t>(take_until(text, '\n')).value_or(-1)));
  if (times.size() != run.last.number - run.first.number + 1) {
    throw Error(Fault::damaged, "a run of the log is damaged: it lacks a time for some revision");
  }
  return times;
}

}  // namespace

FetchedRuns::FetchedRuns(git::Fetcher& remote, std::vector<Run> runs, Selection selection, const Patience& patience)
    : runs_(std::move(runs)), selection_(std::move(selection)) {
  if (runs_.empty()) return;
  git::Fetch tables;
  for (const Run& run : runs_) tables.wants.push_back(run.manifest);
  const git::PackReader manifests = remote.fetch(tables, patience);

  git::Fetch files;
  for (const Run& run : runs_) {
    const Manifest& manifest = manifests_.emplace_back(decode_manifest(manifests.blob(run.manifest, kFileBytesMax)));
    for (const ObjectId& shard : selected_shards(manifest)) files.wants.push_back(shard);
    if (selection_.times) files.wants.push_back(manifest.times);
    if (selection_.receipts) files.wants.push_back(manifest.receipts);
  }
  if (!files.wants.empty()) pack_ = remote.fetch(files, patience);
}

void FetchedRuns::for_each_entry(const EntrySink& sink) const {
  for (const Manifest& manifest : manifests_) {
    for (const ObjectId& shard : selected_shards(manifest)) decode_entries(pack_->blob(shard, kFileBytesMax), sink);
  }
}

std::string FetchedRuns::read(const Shard& shard) const { return pack_->blob(shard.blob, kFileBytesMax); }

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
