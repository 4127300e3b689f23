#include "engine/log/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/record/encoding.h"
#include "engine/record/json_fields.h"

namespace gitkv::log {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, first, last, blob, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest, latest, past, times, receipts, receipts_after)

namespace {

constexpr size_t kWritersMax = 1 << 16;
/// More than a writer has under way, since it takes a write whose refusal is gone for done.
constexpr size_t kRefusalsMax = 1 << 16;
/// Well within what readers take, however it is escaped.
constexpr size_t kReceiptBytesMax = kFileBytesMax / 4;

ObjectId section_tree(const std::vector<Shard>& shards, git::ObjectBuilder& objects) {
  std::vector<git::TreeItem> items;
  for (size_t number = 0; number < shards.size(); ++number) {
    items.push_back({fmt::format("{}.tsv", number), shards[number].blob});
    items.push_back({std::to_string(number), shards[number].values, true});
  }
  return objects.tree(std::move(items));
}

/// About the size of its line.
size_t bytes_of(const Receipt& receipt) {
  size_t bytes = 100 + receipt.writer.size() + 17 * receipt.refused.size();
  for (const auto& [sequence, reason] : receipt.rejected) bytes += 24 + reason.size();
  return bytes;
}

/// Leaves one receipt for each of the most recent writers.
void compact_receipts(History& history) {
  std::map<std::string, Receipt> by_writer;
  for (Receipt& receipt : history.receipts) {
    Receipt& all = by_writer[receipt.writer];
    all.refused.insert(all.refused.end(), receipt.refused.begin(), receipt.refused.end());
    all.rejected.merge(receipt.rejected);
    all = {receipt.writer, receipt.sequence, receipt.revision, std::move(all.refused), std::move(all.rejected)};
  }
  std::vector<Receipt>& kept = history.receipts;
  kept.clear();
  for (auto& [writer, all] : by_writer) {
    if (all.refused.size() > kRefusalsMax) all.refused.erase(all.refused.begin(), all.refused.end() - kRefusalsMax);
    while (all.rejected.size() > kRefusalsMax) all.rejected.erase(all.rejected.begin());
    kept.push_back(std::move(all));
  }
  std::ranges::sort(kept, {}, &Receipt::revision);
  size_t writers = 0;
  size_t bytes = 0;
  const auto shed = std::find_if(kept.rbegin(), kept.rend(), [&](const Receipt& receipt) {
    return ++writers > kWritersMax || (bytes += bytes_of(receipt)) > kReceiptBytesMax;
  });
  if (shed == kept.rend()) return;
  history.receipts_after = std::max(history.receipts_after, shed->revision);
  kept.erase(kept.begin(), shed.base());
}

template <typename Item>
void append_all(std::vector<Item>& to, std::vector<Item>& from) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

}  // namespace

void decode_entries(std::string_view text, const EntrySink& sink, Revision after) {
  while (!text.empty()) {
    const std::string_view line = take_until(text, '\n');
    // A run that has just been merged holds mostly what its reader has.
    if (std::string_view fields = line; after == Revision() || Line::take(fields).place.revision > after)
      sink(decode_entry(line));
  }
}

void History::extend(History later) {
  if (times.empty()) first = later.first;
  append_all(times, later.times);
  append_all(entries, later.entries);
  append_all(receipts, later.receipts);
  receipts_after = std::max(receipts_after, later.receipts_after);
}

Run write_run(History history, git::ObjectBuilder& objects) {
  std::vector<const Entry*> sorted;
  sorted.reserve(history.entries.size());
  for (const Entry& entry : history.entries) sorted.push_back(&entry);
  std::ranges::sort(sorted, {},
                    [](const Entry* entry) { return std::tie(entry->key.uuid(), entry->revision, entry->ordinal); });
  RunWriter writer(objects);
  for (const Entry* entry : sorted) writer.add({encode_entry(*entry), entry->key.uuid(), entry->place(), entry->value});
  return writer.finish(std::move(history));
}

void RunWriter::add(const Line& line) {
  if (count_++ > 0) (line.uuid == held_.uuid ? past_ : latest_).add(held_);
  held_ = line;
  held_.text = held_text_ = line.text;
}

Run RunWriter::finish(History outline) {
  if (count_ > 0) latest_.add(held_);
  std::string times;
  for (const Time time : outline.times) times.append(std::to_string(unix_milliseconds(time))) += '\n';
  compact_receipts(outline);
  const Manifest manifest{latest_.finish(), past_.finish(), objects_.blob(times),
                          objects_.blob(encode_receipts(outline.receipts)), outline.receipts_after};

  Run run{.first = outline.first,
          .last = {outline.first.number + outline.times.size() - 1},
          .weight = count_ + outline.times.size()};
  write_manifest(manifest, run, objects_);
  return run;
}

void write_manifest(const Manifest& manifest, Run& run, git::ObjectBuilder& objects) {
  run.manifest = objects.blob(Json(manifest).dump() + "\n");
  const ObjectId tree = objects.tree({{"manifest.json", run.manifest},
                                      {"times.txt", manifest.times},
                                      {"receipts.jsonl", manifest.receipts},
                                      {"latest", section_tree(manifest.latest, objects), true},
                                      {"past", section_tree(manifest.past, objects), true}});
  run.commit = objects.commit(tree, {}, commit_date(run.last),
                              fmt::format("Revisions {} to {}\n", run.first.number, run.last.number));
}

Manifest decode_manifest(std::string_view text) {
  return decoding("a manifest of the log", [&] { return parse_json(text).get<Manifest>(); });
}

}  // namespace gitkv::log
