#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/patience.h"
#include "engine/base/text.h"
#include "engine/git/object_hash.h"

namespace gitkv::git {

constexpr std::string_view kPackSignature{"PACK\0\0\0\2", 8};
constexpr size_t kPackHeaderSize = 12;
/// The kinds of item, beside the types of object, whose base is named by its distance and by its id.
constexpr unsigned kOffsetDelta = 6;
constexpr unsigned kIdDelta = 7;

/// Where an object is in a pack.
struct Placement {
  ObjectId id;
  uint64_t offset = 0;
};

/// Something that was asked for can't be had, though the rest may: the repository lacks it (Fault::unreachable), or it
/// is larger than it may be (Fault::damaged).
class Unfetchable : public Error {
  using Error::Error;
};

/// What a pack may come to, since a few bytes of it can ask for gigabytes.
struct PackLimits {
  /// No file of a store is this large.
  uint64_t object_bytes = 128 << 20;
  /// All its objects together, each with something for the work of finding it.
  uint64_t total_bytes = 256 << 20;
};

/// Reads objects out of a pack on disk, by their offsets. One that is broken is a Fault::unreachable.
///
/// It doesn't map the file, since a disk's error would then be a signal.
class PackFile {
 public:
  /// Finds a delta's base in this same pack.
  using Locator = std::function<std::optional<uint64_t>(ObjectId)>;

  struct Summary {
    ObjectType type;
    uint64_t size;
  };

  PackFile(File file, PackLimits limits, Locator locator);

  /// Checks the whole pack, and passes on each object's place as soon as its id is known.
  void scan(const std::function<void(const Placement&)>& found, const Patience& patience);
  Summary summary(uint64_t offset);
  std::string content(uint64_t offset);

 private:
  struct Item {
    uint64_t offset = 0;
    unsigned kind = 0;
    uint64_t size = 0;  ///< Inflated.
    uint64_t base_offset = 0;
    ObjectId base_id;
    uint64_t data = 0;

    [[nodiscard]] bool is_delta() const { return kind >= kOffsetDelta; }
  };

  [[nodiscard]] Item item_at(uint64_t offset) const;
  /// From the item at `offset` down to a whole object; empty if some base isn't known.
  [[nodiscard]] std::vector<Item> chain_from(uint64_t offset) const;
  [[nodiscard]] std::vector<Item> whole_chain_from(uint64_t offset) const;
  /// Also tells where the item ends.
  std::string inflate(const Item& item, uint64_t* end = nullptr) const;
  void check_sum(const Patience& patience) const;
  void require_allowed(uint64_t object_bytes) const;

  File file_;
  uint64_t end_;  ///< Of the items; the checksum follows.
  PackLimits limits_;
  Locator locator_;
  /// Objects that were bases, by offset, so that a chain isn't worked through again for each of its links.
  std::map<uint64_t, Bytes> bases_;
  uint64_t base_bytes_ = 0;
};

/// Exactly `size` bytes of a pack or its index.
std::string read_at(const File& file, uint64_t offset, size_t size);
/// The number in these bytes, the highest first.
uint64_t big_endian(std::string_view bytes);
void append_big_endian(std::string& bytes, uint64_t number, size_t size);

}  // namespace gitkv::git
