#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/crypto/wrapped_keys.h"
#include "engine/record/moment.h"

namespace gitkv::log {

constexpr int kFormat = 1;

constexpr const char* kLogRef = "refs/heads/gitkv";
/// Keeps old values and the checkpoint reachable, apart from the log so that fetching the log brings none of them.
constexpr const char* kKeepRef = "refs/heads/gitkv-keep";
/// The newest revision whose records' refs are all known to be in place.
constexpr const char* kAppliedRef = "refs/heads/gitkv-applied";
/// The wrapped keys, which the head has too. They are apart so that they outlast a lost log.
constexpr const char* kKeysRef = "refs/heads/gitkv-keys";
/// Each of these briefly holds large values that one machine has sent ahead of their revision.
constexpr const char* kStagingRefPrefix = "refs/heads/gitkv-staged-";

constexpr const char* kHistorySetting = "history";
constexpr const char* kLayoutSetting = "layout";

constexpr const char* kHeadFile = "head.json";
constexpr const char* kChangesFile = "changes.tsv";
constexpr const char* kDigestFile = "digest.tsv";
constexpr const char* kKeysFile = "keys.json";

/// Says that a writer's writes up to `sequence` are done with.
struct Receipt {
  std::string writer;
  uint64_t sequence = 0;
  Revision revision;
  /// Those whose conditions failed, or that brought plaintext where ciphertext is due.
  std::vector<uint64_t> refused;
  /// Those that a publisher turned down for their writer, and why.
  std::map<uint64_t, std::string> rejected;

  bool operator==(const Receipt&) const = default;
};

/// A part of the checkpoint: all that happened in a range of revisions, sorted and sharded by UUID.
struct Run {
  Revision first;
  Revision last;
  uint64_t weight = 0;  ///< Entries plus revisions.
  ObjectId commit;
  ObjectId manifest;

  bool operator==(const Run&) const = default;
};

/// The entries of a stretch of the tail in one file, for readers that pay a request for each. It starts after the
/// digest before, or the checkpoint. Its commit is on the keep branch, so git's readers never get it.
struct Digest {
  Revision last;
  ObjectId commit;
  ObjectId blob;

  bool operator==(const Digest&) const = default;
};

struct Totals {
  uint64_t records = 0;
  uint64_t bytes = 0;

  bool operator==(const Totals&) const = default;
};

/// The state of the whole store at one revision: `head.json`.
struct Head {
  std::string store;
  /// The last revision that erased history; whatever was read in another epoch must be read again.
  Revision epoch;
  /// The first revision as of which the store can still be read.
  Revision retained_from;
  /// Why writers must wait, if they must.
  std::optional<std::string> frozen;
  std::map<std::string, std::string> settings;
  std::optional<Signature> settings_signature;
  /// Set once the store has a password.
  std::optional<crypto::WrappedKeys> keys;
  /// The keys that have been encrypted, and whose plaintext versions are yet to be erased.
  std::set<Uuid> unerased;

  Revision revision;
  Time time;
  /// The time before the last gap of over an hour between revisions. No correction goes back further.
  Time leapt_from;
  ObjectId previous;  ///< The commit of the revision before; zeros for the first.
  ObjectId keep;
  Totals totals;
  std::vector<Receipt> receipts;  ///< This revision's.

  std::vector<Run> runs;         ///< Oldest first, with no gaps.
  uint64_t tail_bytes = 0;       ///< The size of the changes files since the checkpoint.
  std::optional<Digest> digest;  ///< The newest, which lists the others.
  /// The last commit before this one whose revision wrote a digest. The next digest is made of what follows it.
  std::optional<ObjectId> anchor;

  /// The last revision that the runs cover.
  [[nodiscard]] Revision checkpoint() const { return runs.empty() ? Revision() : runs.back().last; }
  [[nodiscard]] uint64_t tail_length() const { return revision.number - checkpoint().number; }
  /// The last revision that the runs or the digests cover.
  [[nodiscard]] Revision digested() const { return digest ? digest->last : checkpoint(); }
  [[nodiscard]] Retention retention() const;
  /// Whether records have no refs of their own.
  [[nodiscard]] bool is_packed() const;
  bool operator==(const Head&) const = default;
};

/// A commit of the log, and its head.
struct Position {
  ObjectId commit;
  Head head;
};

std::string encode_head(const Head& head);
/// Throws Fault::damaged, also for a format or feature that this version doesn't know.
Head decode_head(std::string_view text);

/// The first line of a digest's file: the digests before it, oldest first. Its entries follow.
std::string encode_digests(const std::vector<Digest>& digests);
/// Takes that line off `text`.
std::vector<Digest> take_digests(std::string_view& text);

/// One JSON object a line.
std::string encode_receipts(const std::vector<Receipt>& receipts);
std::vector<Receipt> decode_receipts(std::string_view text);

}  // namespace gitkv::log
