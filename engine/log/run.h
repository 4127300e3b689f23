#pragma once

#include <functional>
#include <vector>

#include "engine/log/head.h"
#include "engine/log/shard.h"

namespace gitkv::log {

/// No file of the log is larger.
constexpr uint64_t kFileBytesMax = kValueBytesMax;

using EntrySink = std::function<void(Entry)>;

/// Passes on the entries of a changes file or shard.
void decode_entries(std::string_view text, const EntrySink& sink, Revision after = {});

/// All that happened in a range of revisions.
struct History {
  /// Adds the range that follows this one.
  void extend(History later);

  Revision first;
  std::vector<Time> times;  ///< Of each revision, from `first`.
  std::vector<Entry> entries;
  std::vector<Receipt> receipts;
  /// Receipts of this revision and earlier ones may have been dropped.
  Revision receipts_after;
};

/// Builds the run that holds `history`, and keeps its values reachable.
Run write_run(History history, git::ObjectBuilder& objects);

/// Dates the commits of a revision. A server checks a push by walking commits newest first, so those that form long
/// chains must look older than the records' commits; the true time is in the head.
inline int64_t commit_date(Revision revision) { return 1'000'000'000 + static_cast<int64_t>(revision.number); }

/// A run's table of contents.
struct Manifest {
  std::vector<Shard> latest;  ///< Each key's last entry in the run.
  std::vector<Shard> past;    ///< Its earlier ones.
  ObjectId times;
  ObjectId receipts;
  Revision receipts_after;
};

/// Builds a run from entries that come in the order of UUID, revision and ordinal.
class RunWriter {
 public:
  explicit RunWriter(git::ObjectBuilder& objects) : objects_(objects), latest_(objects), past_(objects) {}

  void add(const Line& line);
  /// `outline` has all but the entries.
  Run finish(History outline);

 private:
  git::ObjectBuilder& objects_;
  ShardWriter latest_;
  ShardWriter past_;
  /// The next line shows whether this one is its key's last.
  Line held_;
  std::string held_text_;
  uint64_t count_ = 0;
};

/// Builds the commit of `run` from its parts, and sets its ids.
void write_manifest(const Manifest& manifest, Run& run, git::ObjectBuilder& objects);

Manifest decode_manifest(std::string_view text);

}  // namespace gitkv::log
