#include "engine/git/pack_file.h"

#include <libdeflate.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include <fmt/core.h>
#include "engine/base/buffer.h"
#include "engine/base/error.h"
#include "engine/base/handle.h"
#include "engine/git/delta.h"

namespace gitkv::git {
namespace {

constexpr size_t kItemHeaderMax = 32;
/// git's own limit is 4,095. This also ends a chain that goes round in a circle.
constexpr size_t kChainMax = 1 << 14;
constexpr uint64_t kBaseBytesMax = 32 << 20;
constexpr uint64_t kInflationMax = 1032;
/// What the links of one chain may make together.
constexpr uint64_t kChainBytesMax = uint64_t{16} << 30;
/// What an object, and a step along a chain, count for beside their bytes.
constexpr uint64_t kObjectCost = 256;
constexpr uint64_t kLinkCost = 64;

void require(bool is_sound, const char* fault) {
  if (!is_sound) throw Error(Fault::unreachable, std::string("the repository sent a broken pack: ") + fault);
}

}  // namespace

std::string read_at(const File& file, uint64_t offset, size_t size) {
  std::string bytes = zeroed(size);
  for (size_t filled = 0; filled < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(pread(file.descriptor(), &bytes[filled], size - filled, offset + filled));
    if (count < 0) throw Error(Fault::unreachable, std::string("cannot read a pack: ") + std::strerror(errno));
    require(count > 0, "it is cut short");
    filled += count;
  }
  return bytes;
}

uint64_t big_endian(std::string_view bytes) {
  uint64_t number = 0;
  for (const unsigned char byte : bytes) number = number << 8 | byte;
  return number;
}

void append_big_endian(std::string& bytes, uint64_t number, size_t size) {
  while (size-- > 0) bytes += static_cast<char>(number >> (8 * size));
}

PackFile::PackFile(File file, PackLimits limits, Locator locator)
    : file_(std::move(file)), limits_(limits), locator_(std::move(locator)) {
  const off_t size = lseek(file_.descriptor(), 0, SEEK_END);
  require(size >= static_cast<off_t>(kPackHeaderSize + ObjectId::kSize), "it is cut short");
  end_ = size - ObjectId::kSize;
}

void PackFile::scan(const std::function<void(const Placement&)>& found, const Patience& patience) {
  const std::string header = read_at(file_, 0, kPackHeaderSize);
  require(header.starts_with(kPackSignature), "it has no signature");
  check_sum(patience);
  uint64_t spent = 0;
  const auto spend = [&](uint64_t bytes) {
    patience.check();
    if ((spent += bytes) <= limits_.total_bytes) return;
    throw Unfetchable(Fault::damaged,
                      fmt::format("the repository sent a pack that unpacks to over {} MiB", limits_.total_bytes >> 20));
  };
  std::vector<uint64_t> deltas;
  uint64_t next = kPackHeaderSize;
  for (uint64_t left = big_endian(header.substr(kPackSignature.size())); left > 0; --left) {
    const Item item = item_at(next);
    const std::string inflated = inflate(item, &next);
    spend(kObjectCost + inflated.size());
    if (item.is_delta()) {
      deltas.push_back(item.offset);
    } else {
      found({hash_object(static_cast<ObjectType>(item.kind), inflated), item.offset});
    }
  }
  require(next == end_, "it holds more than it says");

  // A base that is named by its id may be a delta that comes later.
  const auto resolve = [&](uint64_t offset) {
    const std::vector<Item> chain = chain_from(offset);
    spend(kLinkCost * (chain.size() + 1));
    if (chain.empty()) return false;
    const std::string whole = content(offset);
    spend(whole.size());
    found({hash_object(static_cast<ObjectType>(chain.back().kind), whole), offset});
    return true;
  };
  while (!deltas.empty()) require(std::erase_if(deltas, resolve) > 0, "a delta has no base");
}

void PackFile::require_allowed(uint64_t object_bytes) const {
  if (object_bytes <= limits_.object_bytes) return;
  throw Unfetchable(
      Fault::damaged,
      fmt::format("an object in the repository is larger than it may be: it has {} bytes, and the limit is {}",
                  object_bytes, limits_.object_bytes));
}

void PackFile::check_sum(const Patience& patience) const {
  constexpr uint64_t kPieceBytes = 64 << 10;
  Hasher hasher;
  for (uint64_t at = 0; at < end_; at += kPieceBytes) {
    patience.check();
    hasher.add(read_at(file_, at, std::min(kPieceBytes, end_ - at)));
  }
  require(hasher.finish().bytes() == read_at(file_, end_, ObjectId::kSize), "its checksum is wrong");
}

PackFile::Summary PackFile::summary(uint64_t offset) {
  const std::vector<Item> chain = whole_chain_from(offset);
  const std::optional<uint64_t> size = chain.size() == 1 ? chain[0].size : size_after_delta(inflate(chain[0]));
  require(size.has_value(), "a delta is cut short");
  return {static_cast<ObjectType>(chain.back().kind), *size};
}

std::string PackFile::content(uint64_t offset) {
  const std::vector<Item> chain = whole_chain_from(offset);
  if (chain.size() == 1) return inflate(chain[0]);
  auto link =
      std::find_if(chain.begin() + 1, chain.end() - 1, [&](const Item& at) { return bases_.contains(at.offset); });
  const auto known = bases_.find(link->offset);
  Bytes base = known != bases_.end() ? known->second : std::make_shared<const std::string>(inflate(*link));
  for (uint64_t made = 0;;) {
    const Item& based_on = *link--;
    const std::string delta = inflate(*link);
    const uint64_t size = size_after_delta(delta).value_or(0);
    require_allowed(size);
    require((made += size) <= kChainBytesMax, "a chain of deltas is too long");
    std::optional<std::string> result = apply_delta(*base, delta, size);
    require(result.has_value(), "a delta doesn't fit its base");
    if (link != chain.begin()) {
      base = std::make_shared<const std::string>(std::move(*result));
      continue;
    }
    if (base_bytes_ > kBaseBytesMax) bases_.clear(), base_bytes_ = 0;
    if (bases_.emplace(based_on.offset, base).second) base_bytes_ += base->size();
    return std::move(*result);
  }
}

PackFile::Item PackFile::item_at(uint64_t offset) const {
  require(offset >= kPackHeaderSize && offset < end_, "an object lies outside it");
  const std::string header = read_at(file_, offset, std::min<uint64_t>(kItemHeaderMax, end_ - offset));
  size_t taken = 0;
  const auto goes_on = [&] { return (header[taken - 1] & 0x80) != 0; };
  const auto take = [&]() -> uint64_t {
    require(taken < header.size(), "an object's header is cut short");
    return header[taken++] & 0x7f;
  };
  const uint64_t first = take();
  Item item{.offset = offset, .kind = static_cast<unsigned>(first >> 4), .size = first & 0x0f};
  for (unsigned shift = 4; goes_on(); shift += 7) {
    require(shift < 56, "an object is larger than it may be");
    item.size |= take() << shift;
  }
  require(item.kind != 0 && item.kind != 5, "an object has no known type");
  if (item.kind == kOffsetDelta) {
    uint64_t distance = take();
    while (goes_on()) distance = (distance + 1) << 7 | take();
    item.base_offset = offset - distance;
  } else if (item.kind == kIdDelta) {
    require(header.size() - taken >= ObjectId::kSize, "an object's header is cut short");
    item.base_id = *ObjectId::from_bytes(header.substr(taken, ObjectId::kSize));
    taken += ObjectId::kSize;
  }
  item.data = offset + taken;
  return item;
}

std::vector<PackFile::Item> PackFile::chain_from(uint64_t offset) const {
  std::vector<Item> chain{item_at(offset)};
  while (chain.back().is_delta()) {
    require(chain.size() < kChainMax, "a chain of deltas has no end");
    const Item& last = chain.back();
    const std::optional<uint64_t> base = last.kind == kIdDelta ? locator_(last.base_id) : last.base_offset;
    if (!base) return {};
    chain.push_back(item_at(*base));
  }
  return chain;
}

std::vector<PackFile::Item> PackFile::whole_chain_from(uint64_t offset) const {
  std::vector<Item> chain = chain_from(offset);
  require(!chain.empty(), "a delta has no base");
  return chain;
}

std::string PackFile::inflate(const Item& item, uint64_t* end) const {
  thread_local const Handle<libdeflate_decompressor, libdeflate_free_decompressor> inflater(
      libdeflate_alloc_decompressor());
  const uint64_t left = end_ - item.data;
  require(item.size / kInflationMax <= left, "an object is larger than it may be");
  require_allowed(item.size);
  std::string inflated = zeroed(item.size);
  // Nothing says where the stream ends. The first guess is enough for any encoder that isn't wasteful.
  for (uint64_t guess = item.size + item.size / 64 + 64;; guess *= 2) {
    const std::string stream = read_at(file_, item.data, std::min(guess, left));
    size_t taken = 0;
    if (libdeflate_zlib_decompress_ex(inflater.get(), stream.data(), stream.size(), inflated.data(), inflated.size(),
                                      &taken, nullptr) == LIBDEFLATE_SUCCESS) {
      if (end != nullptr) *end = item.data + taken;
      return inflated;
    }
    require(guess < std::min(left, 4 * item.size + 1024), "an object doesn't inflate");
  }
}

}  // namespace gitkv::git
