#pragma once

#include <deque>
#include <future>
#include <string>
#include <unordered_set>
#include <vector>

#include <optional>
#include "engine/git/pack_file.h"

namespace gitkv::git {

/// A whole pack, for a push.
struct Pack {
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator std::string_view() const { return bytes; }

  std::string bytes;
  /// In the order of their offsets.
  std::vector<Placement> objects;
  /// Some of it is deltas against objects that only the repository holds.
  bool is_thin = false;
};

/// Collects objects, each once, into a pack. Other threads compress them meanwhile.
///
/// libgit2's pack builder won't do here: it wants every object that a tree names, and ours name values that only the
/// repository holds.
class PackWriter final : public ObjectBuilder {
 public:
  PackWriter();

  struct Blob {
    ObjectId id;
    std::string_view content;
  };
  /// Adds a blob whose id has been checked; as a delta against `base`, if that is much smaller. The base is a blob that
  /// the repository holds, or that was added before.
  void known_blob(const Blob& blob, const std::optional<Blob>& base = {});

  /// Call it once.
  Pack finish();

 private:
  struct Item {
    ObjectId id;
    unsigned kind;
    std::string content;
    ObjectId base;
  };

  ObjectId add(ObjectType type, std::string_view content) override;
  void add_whole(ObjectId id, ObjectType type, std::string_view content);
  void enqueue(Item item);
  /// Compresses the waiting items, here or on another thread, and lets no more than `running_max` threads go on.
  void dispatch(std::launch policy, size_t running_max);

  Pack pack_;
  std::unordered_set<ObjectId, IdHash> added_;
  std::vector<Item> waiting_;
  size_t waiting_bytes_ = 0;
  /// Stretches of the pack, in order.
  std::deque<std::future<Pack>> running_;
};

}  // namespace gitkv::git
