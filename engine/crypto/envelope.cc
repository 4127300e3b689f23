#include "engine/crypto/envelope.h"

namespace gitkv::crypto {
namespace {

/// A byte that no text starts with, a name, and the version.
constexpr std::string_view kMagic = "\x89gkv\x01";
constexpr size_t kFixedSize = kMagic.size() + kKeyIdSize + 2;

}  // namespace

std::optional<Envelope> Envelope::parse(std::string_view bytes) {
  if (bytes.size() < kFixedSize || !bytes.starts_with(kMagic)) return std::nullopt;
  const size_t name_size =
      static_cast<uint8_t>(bytes[kFixedSize - 2]) << 8 | static_cast<uint8_t>(bytes[kFixedSize - 1]);
  const size_t header_size = kFixedSize + name_size;
  if (bytes.size() < header_size + kNonceSize + kTagSize) return std::nullopt;
  return Envelope{bytes.substr(0, header_size), bytes.substr(kMagic.size(), kKeyIdSize),
                  bytes.substr(kFixedSize, name_size), bytes.substr(header_size)};
}

std::string Envelope::make_header(std::string_view key_id, std::string_view name_box) {
  return std::string(kMagic)
      .append(key_id)
      .append({static_cast<char>(name_box.size() >> 8), static_cast<char>(name_box.size())})
      .append(name_box);
}

}  // namespace gitkv::crypto
