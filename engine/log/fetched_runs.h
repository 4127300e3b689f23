#pragma once

#include <optional>
#include <set>
#include <vector>

#include "engine/git/remote.h"
#include "engine/log/erasure.h"
#include "engine/log/run.h"

namespace gitkv::log {

/// The most that readers take. A shard's last line may be long, and a manifest this large lists 20 million entries.
constexpr uint64_t kShardBytesMax = 2 << 20;
constexpr uint64_t kManifestBytesMax = 8 << 20;

/// Throws Fault::damaged unless there is one for each revision of the run.
std::vector<Time> decode_times(std::string_view text, const Run& run);

/// Which files of the runs are wanted, besides each key's last entry.
struct Selection {
  bool past = false;
  bool times = false;
  bool receipts = false;
  std::optional<std::set<Uuid>> only;

  static Selection everything() { return {.past = true, .times = true, .receipts = true}; }
};

/// The selected files of some consecutive runs, fetched in two requests.
class FetchedRuns {
 public:
  FetchedRuns(git::Fetcher& remote, std::vector<Run> runs, Selection selection, const Patience& patience);

  /// Each key's entries come oldest first. A shard is passed on whole, with keys that weren't asked for.
  void for_each_entry(const EntrySink& sink, Revision after = {}) const;
  [[nodiscard]] const std::vector<Manifest>& manifests() const { return manifests_; }
  /// The text of a selected shard.
  [[nodiscard]] std::string read(const Shard& shard) const;
  /// Their history, without its entries.
  [[nodiscard]] History outline() const;
  /// The run at `index`, less what `erasure` takes from the selected shards. Only those that change are rebuilt.
  Run without(const Erasure& erasure, size_t index, git::ObjectBuilder& objects) const;

 private:
  void fetch(git::Fetcher& remote, const Patience& patience);
  [[nodiscard]] bool is_selected(const Shard& shard) const;
  [[nodiscard]] std::vector<ObjectId> selected_shards(const Manifest& manifest) const;

  std::vector<Run> runs_;
  Selection selection_;
  std::vector<Manifest> manifests_;
  std::optional<git::PackReader> pack_;
};

}  // namespace gitkv::log
