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

constexpr size_t kShardBytes = 96 << 10;
constexpr size_t kWritersMax = 1 << 16;
constexpr size_t kRefusalsMax = 256;

/// Cuts entries, given in order, into shards.
class Sharder {
 public:
  explicit Sharder(git::ObjectBuilder& objects) : objects_(objects) {}

  void add(const Entry& entry) {
    if (lines_ == 0) shards_.push_back({.first = entry.key.uuid()});
    shards_.back().last = entry.key.uuid();
    text_ += encode_entry(entry) + "\n";
    ++lines_;
    if (entry.value.blob) values_.push_back({std::to_string(lines_), entry.value.blob});
    if (text_.size() >= kShardBytes) close_shard();
  }

  std::vector<Shard> finish() {
    if (lines_ > 0) close_shard();
    return std::move(shards_);
  }

 private:
  void close_shard() {
    shards_.back().blob = objects_.blob(std::exchange(text_, {}));
    shards_.back().values = objects_.tree(std::exchange(values_, {}));
    lines_ = 0;
  }

  git::ObjectBuilder& objects_;
  std::vector<Shard> shards_;
  std::string text_;
  std::vector<git::TreeItem> values_;
  size_t lines_ = 0;
};

ObjectId section_tree(const std::vector<Shard>& shards, git::ObjectBuilder& objects) {
  std::vector<git::TreeItem> items;
  for (size_t number = 0; number < shards.size(); ++number) {
    items.push_back({fmt::format("{}.tsv", number), shards[number].blob});
    items.push_back({std::to_string(number), shards[number].values, true});
  }
  return objects.tree(std::move(items));
}

/// Leaves one receipt for each of the most recent writers.
void compact_receipts(History& history) {
  std::map<std::string, Receipt> by_writer;
  for (Receipt& receipt : history.receipts) {
    std::vector<uint64_t> refused = std::move(by_writer[receipt.writer].refused);
    refused.insert(refused.end(), receipt.refused.begin(), receipt.refused.end());
    if (refused.size() > kRefusalsMax) refused.erase(refused.begin(), refused.end() - kRefusalsMax);
    receipt.refused = std::move(refused);
    receipt.rejected.merge(by_writer[receipt.writer].rejected);
    while (receipt.rejected.size() > kRefusalsMax) receipt.rejected.erase(receipt.rejected.begin());
    by_writer[receipt.writer] = receipt;
  }
  std::vector<Receipt>& kept = history.receipts;
  kept.clear();
  for (auto& [writer, receipt] : by_writer) kept.push_back(std::move(receipt));
  std::ranges::sort(kept, {}, &Receipt::revision);
  if (kept.size() <= kWritersMax) return;
  const auto first_kept = kept.end() - kWritersMax;
  history.receipts_after = std::max(history.receipts_after, std::prev(first_kept)->revision);
  kept.erase(kept.begin(), first_kept);
}

template <typename Item>
void append_all(std::vector<Item>& to, std::vector<Item>& from) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

}  // namespace

void decode_entries(std::string_view text, const EntrySink& sink) {
  while (!text.empty()) sink(decode_entry(take_until(text, '\n'), Trust::none));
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
  Sharder latest(objects);
  Sharder past(objects);
  for (size_t at = 0; at < sorted.size(); ++at) {
    const bool superseded = at + 1 < sorted.size() && sorted[at + 1]->key == sorted[at]->key;
    (superseded ? past : latest).add(*sorted[at]);
  }

  std::string times;
  for (const Time time : history.times) times += fmt::format("{}\n", unix_milliseconds(time));
  compact_receipts(history);
  const Manifest manifest{latest.finish(), past.finish(), objects.blob(times),
                          objects.blob(encode_receipts(history.receipts)), history.receipts_after};

  Run run{.first = history.first,
          .last = {history.first.number + history.times.size() - 1},
          .weight = history.entries.size() + history.times.size()};
  write_manifest(manifest, run, objects);
  return run;
}

std::vector<Shard> write_shards(const std::vector<Entry>& entries, git::ObjectBuilder& objects) {
  Sharder sharder(objects);
  for (const Entry& entry : entries) sharder.add(entry);
  return sharder.finish();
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
