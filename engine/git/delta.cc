#include "engine/git/delta.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "engine/base/buffer.h"

namespace gitkv::git {
namespace {

constexpr unsigned kCopyFlag = 0x80;
constexpr size_t kInsertMax = 0x7f;
constexpr size_t kCopyMax = 0xffffff;
/// A copy's operand is a 4-byte offset and a 3-byte size, lowest first, less the bytes that are zero.
constexpr unsigned kOperandBytes = 7;
/// The shortest match worth a copy.
constexpr size_t kProbeBytes = 16;

void append_size(std::string& delta, uint64_t size) {
  for (; size >= 0x80; size >>= 7) delta += static_cast<char>(size | 0x80);
  delta += static_cast<char>(size);
}

std::optional<uint64_t> take_size(std::string_view& delta) {
  uint64_t size = 0;
  for (unsigned shift = 0; shift < 64 && !delta.empty(); shift += 7) {
    const unsigned char byte = delta.front();
    delta.remove_prefix(1);
    size |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return size;
  }
  return std::nullopt;
}

void append_insert(std::string& delta, std::string_view bytes) {
  for (size_t at = 0; at < bytes.size(); at += kInsertMax) {
    const std::string_view piece = bytes.substr(at, kInsertMax);
    delta.append(1, static_cast<char>(piece.size())).append(piece);
  }
}

void append_copy(std::string& delta, uint64_t offset, uint64_t size) {
  for (uint64_t done = 0; done < size; done += kCopyMax) {
    const uint64_t operand = (offset + done) | std::min(kCopyMax, size - done) << 32;
    const size_t flags = delta.size();
    delta += static_cast<char>(kCopyFlag);
    for (unsigned at = 0; at < kOperandBytes; ++at) {
      const auto byte = static_cast<char>(operand >> (8 * at));
      if (byte == 0) continue;
      delta += byte;
      delta[flags] = static_cast<char>(delta[flags] | 1 << at);
    }
  }
}

size_t common_prefix(std::string_view one, std::string_view other) {
  constexpr size_t kStride = 256;
  const size_t most = std::min(one.size(), other.size());
  size_t size = 0;
  while (size + kStride <= most && std::memcmp(&one[size], &other[size], kStride) == 0) size += kStride;
  while (size < most && one[size] == other[size]) ++size;
  return size;
}

/// Finds where some bytes may be in a base. It notes only evenly spaced places, few enough to stay in the processor's
/// cache, so a match is found once it is longer than their distance.
class Probes {
 public:
  explicit Probes(std::string_view base)
      : base_(base), slots_(std::bit_ceil(4 * std::min(kPlacesMax, base.size() / kProbeBytes + 1))) {
    const size_t step = std::max(kProbeBytes, base.size() / kPlacesMax);
    // Of equal places the first stays, since its match can run longest.
    for (size_t at = 0; at + kProbeBytes <= base.size(); at += step) {
      const uint64_t hash = hash_of(&base[at]);
      if (Slot& slot = slots_[index_of(hash)]; slot.check == 0) slot = {check_of(hash), static_cast<uint32_t>(at)};
    }
  }

  /// `bytes` has at least kProbeBytes.
  [[nodiscard]] std::optional<size_t> find(const char* bytes) const {
    const uint64_t hash = hash_of(bytes);
    const Slot& slot = slots_[index_of(hash)];
    if (slot.check != check_of(hash) || std::memcmp(&base_[slot.place], bytes, kProbeBytes) != 0) return std::nullopt;
    return slot.place;
  }

 private:
  static constexpr size_t kPlacesMax = 1 << 14;

  struct Slot {
    uint32_t check = 0;
    uint32_t place = 0;
  };

  static uint64_t hash_of(const char* bytes) {
    uint64_t low = 0;
    uint64_t high = 0;
    std::memcpy(&low, bytes, sizeof low);
    std::memcpy(&high, bytes + sizeof low, sizeof high);
    return (std::rotl(low * 0x9e3779b97f4a7c15, 32) ^ high) * 0xc2b2ae3d27d4eb4f;
  }
  static uint32_t check_of(uint64_t hash) { return static_cast<uint32_t>(hash >> 16) | 1; }
  [[nodiscard]] size_t index_of(uint64_t hash) const { return hash >> 48 & (slots_.size() - 1); }

  std::string_view base_;
  std::vector<Slot> slots_;
};

}  // namespace

std::optional<std::string> make_delta(std::string_view base, std::string_view target) {
  const size_t size_max = target.size() / 2;
  std::string delta;
  append_size(delta, base.size());
  append_size(delta, target.size());
  size_t covered = common_prefix(base, target);
  append_copy(delta, 0, covered);

  const Probes probes(base);
  for (size_t at = covered; at + kProbeBytes <= target.size(); ++at) {
    if (delta.size() + (at - covered) >= size_max) return std::nullopt;
    const std::optional<size_t> place = probes.find(&target[at]);
    if (!place) continue;
    size_t back = 0;
    while (back < std::min(*place, at - covered) && base[*place - back - 1] == target[at - back - 1]) ++back;
    const size_t ahead = common_prefix(base.substr(*place), target.substr(at));
    append_insert(delta, target.substr(covered, at - back - covered));
    append_copy(delta, *place - back, back + ahead);
    covered = at + ahead;
    at = covered - 1;
  }
  append_insert(delta, target.substr(covered));
  return delta.size() < size_max ? std::move(delta) : std::optional<std::string>();
}

std::optional<uint64_t> size_after_delta(std::string_view delta) {
  return take_size(delta) ? take_size(delta) : std::nullopt;
}

std::optional<std::string> apply_delta(std::string_view base, std::string_view delta, uint64_t size_max) {
  if (take_size(delta) != base.size()) return std::nullopt;
  const std::optional<uint64_t> size = take_size(delta);
  if (!size || *size > size_max) return std::nullopt;
  std::string target = with_room(*size);
  while (!delta.empty()) {
    const unsigned char code = delta.front();
    const size_t argument_size = code < kCopyFlag ? code : std::popcount(code) - 1;
    if (code == 0 || argument_size >= delta.size()) return std::nullopt;
    std::string_view piece = delta.substr(1, argument_size);
    delta.remove_prefix(1 + argument_size);
    if (code >= kCopyFlag) {
      uint64_t operand = 0;
      for (unsigned at = 0, taken = 0; at < kOperandBytes; ++at) {
        if ((code & 1U << at) != 0) operand |= uint64_t{static_cast<unsigned char>(piece[taken++])} << (8 * at);
      }
      const uint64_t offset = operand & 0xffffffff;
      const uint64_t length = operand >> 32 == 0 ? 0x10000 : operand >> 32;
      if (offset + length > base.size()) return std::nullopt;
      piece = base.substr(offset, length);
    }
    if (piece.size() > *size - target.size()) return std::nullopt;
    target += piece;
  }
  return target.size() == *size ? std::move(target) : std::optional<std::string>();
}

}  // namespace gitkv::git
