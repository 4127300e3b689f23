#include "engine/git/pack_index.h"

#include <fcntl.h>
#include <libdeflate.h>

#include <algorithm>

#include "engine/base/error.h"

namespace gitkv::git {
namespace {

constexpr std::string_view kSignature{"\377tOc\0\0\0\2", 8};
constexpr size_t kWord = 4;
/// The fanout table is followed by those of the ids, the checksums, the offsets, and the offsets that need two words.
constexpr size_t kIdsStart = kSignature.size() + 256 * kWord;
constexpr uint64_t kLongOffset = uint64_t{1} << 31;

int first_byte(ObjectId id) { return static_cast<unsigned char>(id.bytes().front()); }

}  // namespace

PackIndex::PackIndex(const Path& path) : file_(path, O_RDONLY), fanout_(read_at(file_, 0, kIdsStart)) {
  bool is_sound =
      fanout_.starts_with(kSignature) && object_count() * ObjectId::kSize < std::filesystem::file_size(path);
  for (int byte = 0; byte <= 0xff; ++byte) is_sound &= count_through(byte - 1) <= count_through(byte);
  if (!is_sound) throw Error(Fault::unreachable, printable(path.native()) + " is not a pack's index of version 2");
}

uint64_t PackIndex::estimate_count(const Path& path) {
  std::error_code gone;
  const uint64_t size = std::filesystem::file_size(path, gone);
  return gone ? 0 : (size - std::min(size, kIdsStart)) / (ObjectId::kSize + 2 * kWord);
}

uint64_t PackIndex::count_through(int first_byte) const {
  if (first_byte < 0) return 0;
  return big_endian(std::string_view(fanout_).substr(kSignature.size() + first_byte * kWord, kWord));
}

std::optional<uint64_t> PackIndex::find(ObjectId id) {
  const int byte = first_byte(id);
  const uint64_t before = count_through(byte - 1);
  if (byte != loaded_byte_) {
    static_assert(sizeof(ObjectId) == ObjectId::kSize);
    const size_t count = count_through(byte) - before;
    const std::string ids = read_at(file_, kIdsStart + before * ObjectId::kSize, count * ObjectId::kSize);
    loaded_.resize(count);
    ids.copy(reinterpret_cast<char*>(loaded_.data()), ids.size());
    loaded_byte_ = byte;
  }
  const auto found = std::ranges::lower_bound(loaded_, id);
  if (found == loaded_.end() || *found != id) return std::nullopt;

  const uint64_t offsets = kIdsStart + object_count() * (ObjectId::kSize + kWord);
  const uint64_t offset = big_endian(read_at(file_, offsets + (before + (found - loaded_.begin())) * kWord, kWord));
  if (offset < kLongOffset) return offset;
  return big_endian(read_at(file_, offsets + (object_count() + 2 * (offset - kLongOffset)) * kWord, 2 * kWord));
}

std::string encode_pack_index(std::string_view pack, const std::vector<Placement>& objects) {
  struct Row {
    Placement place;
    uint32_t checksum;
  };
  const size_t items_end = pack.size() - ObjectId::kSize;
  std::vector<Row> rows;
  rows.reserve(objects.size());
  for (size_t at = 0; at < objects.size(); ++at) {
    const uint64_t end = at + 1 < objects.size() ? objects[at + 1].offset : items_end;
    rows.push_back({objects[at], libdeflate_crc32(0, &pack[objects[at].offset], end - objects[at].offset)});
  }
  std::ranges::sort(rows, [](const Row& one, const Row& other) { return one.place.id < other.place.id; });

  std::string index(kSignature);
  size_t counted = 0;
  for (int byte = 0; byte <= 0xff; ++byte) {
    while (counted < rows.size() && first_byte(rows[counted].place.id) == byte) ++counted;
    append_big_endian(index, counted, kWord);
  }
  for (const Row& row : rows) index += row.place.id.bytes();
  for (const Row& row : rows) append_big_endian(index, row.checksum, kWord);
  std::string long_offsets;
  for (const Row& row : rows) {
    const bool is_long = row.place.offset >= kLongOffset;
    append_big_endian(index, is_long ? kLongOffset + long_offsets.size() / (2 * kWord) : row.place.offset, kWord);
    if (is_long) append_big_endian(long_offsets, row.place.offset, 2 * kWord);
  }
  index.append(long_offsets).append(pack.substr(items_end));
  return index.append(Hasher().add(index).finish().bytes());
}

}  // namespace gitkv::git
