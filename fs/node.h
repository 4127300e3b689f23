#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/base/error.h"
#include "engine/record/moment.h"
#include "engine/record/record.h"
#include "fs/content.h"

namespace gitkv::fs {

/// An inode number. No other file or version is ever given the same.
using NodeId = uint64_t;

constexpr NodeId kRootNode = 1;
constexpr NodeId kKeysNode = 2;
constexpr NodeId kJsonNode = 3;
constexpr NodeId kAtNode = 4;
constexpr NodeId kHistoryNode = 5;
/// The last of those that always exist.
constexpr NodeId kStatusNode = 6;

/// The kernel tells us of a file's last close only after that has returned, but seldom much later.
constexpr std::chrono::milliseconds kReleaseDelayMax{50};

/// The ways in which a record can be named.
enum class View : uint8_t { uuid, top, keys, json, history };

/// What the kernel knows as an inode.
struct Node {
  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  NodeId id = 0;
  /// How often the kernel has been told of it, less what it has forgotten.
  uint64_t lookups = 0;
  /// These two aren't stored, and last as long as the mount.
  std::optional<Time> atime;
  Time ctime;
  /// For a node under `.at` or `.history`, what the node table knows it by.
  const std::string* past_identity = nullptr;
};

/// The kernel allows a directory only one name, so each view has a node of its own for it.
struct DirectoryNode : Node {
  DirectoryNode(View in_view, std::string at_path)
      : view(in_view), path(std::move(at_path)), key(Key::directory(path)) {}

  /// Whether it is the top of the mount, or of a moment under `.at`.
  [[nodiscard]] bool is_top() const { return view == View::top && path.empty(); }
  [[nodiscard]] bool is_past() const { return moment || view == View::history; }

  View view;
  std::string path;
  /// Its own, not bound to the store; under `.history`, the one whose versions it lists.
  Key key;
  std::optional<Moment> moment;
  /// Its entry at that moment. `stat` can't wait for the history, which an erasure makes us read again.
  std::unique_ptr<Record> past_entry;
  /// When a name in it last changed on this mount. Storing that would double the entries in the log.
  std::optional<Time> touched;
  bool removed = false;
  /// Moved through another view. It serves those who are in it, but is never looked up again: the kernel still has it
  /// under its old name, and fails a rename with ESTALE if it must move that.
  bool retired = false;
};

/// What has been done to an open file since it was last queued.
struct Unsaved {
  explicit Unsaved(Change initial) : change(std::move(initial)) {}

  /// Everything but the value.
  Change change;
  /// The size before the first append; nothing once the value has been changed in any other way.
  std::optional<uint64_t> appended_from;
  /// Whether any bytes were written, as opposed to the file just being created or emptied.
  bool written = false;
  /// The number of its draft; 0 if it has none.
  uint64_t draft = 0;
  bool is_draft_current = false;
};

/// One version of a record, under all its names. A change from elsewhere makes a new node, because the page cache
/// belongs to the inode: readers of this one keep a whole version.
struct FileNode : Node {
  explicit FileNode(Record shown) : record(std::move(shown)) {}

  [[nodiscard]] uint64_t size() const {
    return content.is_loaded() ? content.bytes().size() : record.value.content_size();
  }

  /// Throws for a version in the past, and for a conflict's loser.
  void require_changeable() const {
    if (link == Link::past) throw Error(Fault::read_only, "the past can't be changed");
    if (!record.is_record()) throw Error(Fault::not_permitted, "a conflict's loser can't be changed");
  }

  enum class Link : uint8_t {
    current,
    superseded,  ///< By a change from elsewhere. What is written to it still goes to its key.
    unlinked,
    past,
  };

  /// Its attributes include those that are unsaved; its value is the last that was saved.
  Record record;
  Link link = Link::current;
  /// False for a new file until it is first queued.
  bool stored = true;
  /// Set while a thread is fetching the content.
  bool loading = false;
  /// Set by a write that went past the page cache, which older kernels then leave as it was.
  bool bypassed_pages = false;
  int handles = 0;
  int writers = 0;
  /// Loaded on demand, and dropped at the last close.
  Content content;
  std::unique_ptr<Unsaved> unsaved;
  /// For a superseded node that goes on showing appends: the version that it has caught up with.
  Bytes followed;
};

}  // namespace gitkv::fs
