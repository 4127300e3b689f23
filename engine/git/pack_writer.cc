#include "engine/git/pack_writer.h"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "engine/base/buffer.h"
#include "engine/base/handle.h"
#include "engine/git/delta.h"

namespace gitkv::git {
namespace {

using Compressor = Handle<libdeflate_compressor, libdeflate_free_compressor>;

/// What one thread is given at a time. A larger object isn't copied, but compressed where it is.
constexpr size_t kStretchBytes = 512 << 10;
/// Compressing less than this saves a few bytes at most, and building the codes takes as long as for a kilobyte.
constexpr size_t kWorthCompressingMin = 96;

/// Whether any of a few samples shrinks. What is encrypted or compressed already doesn't, and is slow to prove it.
bool seems_compressible(libdeflate_compressor* compressor, std::string_view content) {
  constexpr size_t kSamples = 8;
  constexpr size_t kSampleBytes = 4 << 10;
  if (content.size() < 4 * kSamples * kSampleBytes) return content.size() >= kWorthCompressingMin;
  std::array<char, kSampleBytes - kSampleBytes / 32> room;
  for (size_t number = 0; number < kSamples; ++number) {
    const char* sample = &content[content.size() / (2 * kSamples) * (2 * number + 1)];
    if (libdeflate_deflate_compress(compressor, sample, kSampleBytes, room.data(), room.size()) != 0) return true;
  }
  return false;
}

libdeflate_compressor* compressor_for(std::string_view content) {
  // In this range a tenth fewer bytes is worth the time: smaller objects come in thousands, and larger ones are slow.
  constexpr size_t kThoroughMin = 256 << 10;
  constexpr size_t kThoroughMax = 4 << 20;
  thread_local const Compressor storing(libdeflate_alloc_compressor(0));
  thread_local const Compressor fastest(libdeflate_alloc_compressor(1));
  if (!seems_compressible(fastest.get(), content)) return storing.get();
  if (content.size() < kThoroughMin || content.size() > kThoroughMax) return fastest.get();
  thread_local const Compressor thorough(libdeflate_alloc_compressor(6));
  return thorough.get();
}

void append_compressed(std::string& bytes, std::string_view content) {
  libdeflate_compressor* compressor = compressor_for(content);
  const size_t start = bytes.size();
  const size_t room = libdeflate_zlib_compress_bound(compressor, content.size());
  bytes.resize(start + room);
  bytes.resize(start + libdeflate_zlib_compress(compressor, content.data(), content.size(), &bytes[start], room));
}

void append_item(Pack& pack, ObjectId id, unsigned kind, std::string_view content, ObjectId base = {}) {
  pack.objects.push_back({id, pack.bytes.size()});
  unsigned byte = kind << 4 | (content.size() & 0x0f);
  for (size_t size = content.size() >> 4; size != 0; size >>= 7) {
    pack.bytes += static_cast<char>(byte | 0x80);
    byte = size & 0x7f;
  }
  pack.bytes += static_cast<char>(byte);
  if (base) pack.bytes += base.bytes();
  append_compressed(pack.bytes, content);
}

}  // namespace

PackWriter::PackWriter() : pack_{std::string(kPackHeaderSize, '\0')} {}

ObjectId PackWriter::add(ObjectType type, std::string_view content) {
  const ObjectId id = hash_object(type, content);
  if (added_.insert(id).second) add_whole(id, type, content);
  return id;
}

void PackWriter::known_blob(const Blob& blob, const std::optional<Blob>& base) {
  if (!added_.insert(blob.id).second) return;
  std::optional<std::string> delta =
      base && base->id != blob.id ? make_delta(base->content, blob.content) : std::nullopt;
  if (!delta) return add_whole(blob.id, ObjectType::blob, blob.content);
  pack_.is_thin |= !added_.contains(base->id);
  enqueue({blob.id, kIdDelta, std::move(*delta), base->id});
}

void PackWriter::add_whole(ObjectId id, ObjectType type, std::string_view content) {
  if (content.size() < kStretchBytes) return enqueue({id, static_cast<unsigned>(type), std::string(content)});
  dispatch(std::launch::deferred, 0);
  make_room(pack_.bytes, content.size());
  append_item(pack_, id, static_cast<unsigned>(type), content);
}

void PackWriter::enqueue(Item item) {
  static const size_t threads = std::clamp(std::thread::hardware_concurrency(), 1U, 4U);
  waiting_bytes_ += item.content.size();
  waiting_.push_back(std::move(item));
  if (waiting_bytes_ >= kStretchBytes) dispatch(std::launch::async, threads);
}

void PackWriter::dispatch(std::launch policy, size_t running_max) {
  running_.push_back(std::async(policy, [items = std::exchange(waiting_, {})] {
    Pack stretch;
    for (const Item& item : items) append_item(stretch, item.id, item.kind, item.content, item.base);
    return stretch;
  }));
  waiting_bytes_ = 0;
  if (policy == std::launch::deferred) running_.back().wait();
  for (; running_.size() > running_max; running_.pop_front()) {
    const Pack stretch = running_.front().get();
    for (const auto& [id, offset] : stretch.objects) pack_.objects.push_back({id, pack_.bytes.size() + offset});
    make_room(pack_.bytes, stretch.bytes.size());
    pack_.bytes += stretch.bytes;
  }
}

Pack PackWriter::finish() {
  dispatch(std::launch::deferred, 0);
  std::string header(kPackSignature);
  append_big_endian(header, pack_.objects.size(), kPackHeaderSize - header.size());
  header.copy(pack_.bytes.data(), header.size());
  pack_.bytes += Hasher().add(pack_.bytes).finish().bytes();
  return std::move(pack_);
}

}  // namespace gitkv::git
