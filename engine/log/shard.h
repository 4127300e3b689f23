#pragma once

#include <string>
#include <vector>

#include "engine/record/entry.h"

namespace gitkv::log {

/// The versions of a smaller value are stored whole.
constexpr uint64_t kWorthDeltaMin = 4 << 10;

/// A file of entries, and the tree that keeps their values.
struct Shard {
  Uuid first;
  Uuid last;
  ObjectId blob;
  ObjectId values;
};

/// An entry as text, with those of its fields that decide where it goes in a run.
struct Line {
  /// Takes the first line off `text`. It checks no other field; whoever reads the entry does. Throws Fault::damaged.
  static Line take(std::string_view& text);

  std::string_view text;  ///< Without its newline.
  Uuid uuid;
  Place place;
  Value value;
};

/// Cuts entries, given in order, into shards.
class ShardWriter {
 public:
  explicit ShardWriter(git::ObjectBuilder& objects) : objects_(objects) {}

  void add(const Line& line);
  std::vector<Shard> finish();

 private:
  void close_shard();

  git::ObjectBuilder& objects_;
  std::vector<Shard> shards_;
  std::string text_;
  std::vector<git::TreeItem> values_;
  size_t lines_ = 0;
};

/// Puts a value in a tree as `name`. A large one also gets a name that comes first and ends in its UUID: when git
/// repacks, it looks for deltas among the files whose names end alike.
void add_value(std::vector<git::TreeItem>& tree, std::string name, const Uuid& uuid, const Value& value);

}  // namespace gitkv::log
