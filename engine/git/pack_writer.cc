#include "engine/git/pack_writer.h"

#include <arpa/inet.h>
#include <libdeflate.h>
#include <openssl/sha.h>

#include <cstring>

#include "engine/base/handle.h"

namespace gitkv::git {
namespace {

constexpr std::string_view kHeader{"PACK\0\0\0\2\0\0\0\0", 12};
constexpr size_t kCountOffset = 8;

void append_object_header(std::string& pack, ObjectType type, size_t size) {
  unsigned byte = static_cast<unsigned>(type) << 4 | (size & 0x0f);
  for (size >>= 4; size != 0; size >>= 7) {
    pack += static_cast<char>(byte | 0x80);
    byte = size & 0x7f;
  }
  pack += static_cast<char>(byte);
}

void append_compressed(std::string& pack, std::string_view content) {
  constexpr int kFastestLevel = 1;
  thread_local const Handle<libdeflate_compressor, libdeflate_free_compressor> compressor(
      libdeflate_alloc_compressor(kFastestLevel));
  const size_t start = pack.size();
  const size_t room = libdeflate_zlib_compress_bound(compressor.get(), content.size());
  pack.resize(start + room);
  pack.resize(start + libdeflate_zlib_compress(compressor.get(), content.data(), content.size(), &pack[start], room));
}

}  // namespace

PackWriter::PackWriter() : pack_(kHeader) {}

ObjectId PackWriter::add(ObjectType type, std::string_view content) {
  const ObjectId id = hash_object(type, content);
  if (added_.insert(id).second) {
    append_object_header(pack_, type, content.size());
    append_compressed(pack_, content);
  }
  return id;
}

std::string PackWriter::finish() {
  const uint32_t count = htonl(static_cast<uint32_t>(added_.size()));
  std::memcpy(&pack_[kCountOffset], &count, sizeof count);
  std::array<unsigned char, SHA_DIGEST_LENGTH> checksum{};
  SHA1(reinterpret_cast<const unsigned char*>(pack_.data()), pack_.size(), checksum.data());
  pack_.append(checksum.begin(), checksum.end());
  return std::move(pack_);
}

}  // namespace gitkv::git
