#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// OpenSSL's constructions, over strings of bytes.

namespace gitkv::crypto {

constexpr size_t kKeySize = 32;
constexpr size_t kNonceSize = 12;
constexpr size_t kTagSize = 16;

std::string random_bytes(size_t size);

struct ScryptCost {
  uint64_t n = 1 << 17;
  uint64_t r = 8;
  uint64_t p = 1;

  bool operator==(const ScryptCost&) const = default;
};

std::string scrypt(std::string_view password, std::string_view salt, ScryptCost cost);
/// HKDF-SHA-256, with no salt.
std::string derive_key(std::string_view master, std::string_view purpose);
/// HMAC-SHA-256.
std::string keyed_hash(std::string_view key, std::string_view message);
/// In constant time.
bool are_equal(std::string_view one, std::string_view other);

/// Ed25519. Any 32 bytes are a private key.
std::string public_key(std::string_view private_key);
std::string sign(std::string_view private_key, std::string_view message);
bool verify(std::string_view public_key, std::string_view message, std::string_view signature);

/// Appends to `output` a fresh nonce, and the ciphertext and tag of AES-256-GCM.
void encrypt(std::string_view key, std::string_view context, std::string_view plaintext, std::string& output);
/// Nothing unless `encrypt` made `input` with that key and context.
std::optional<std::string> decrypt(std::string_view key, std::string_view context, std::string_view input);

}  // namespace gitkv::crypto
