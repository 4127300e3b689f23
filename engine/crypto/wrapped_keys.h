#pragma once

#include <vector>

#include "engine/crypto/primitives.h"
#include "engine/record/entry.h"

namespace gitkv::crypto {

constexpr size_t kKeyIdSize = 8;

/// A store's master keys, encrypted under its password: `keys.json`.
struct WrappedKeys {
  /// Throws Fault::damaged, also for a cost that would take too much time or memory.
  static WrappedKeys decode(std::string_view text);
  [[nodiscard]] std::string encode() const;

  /// Whether these are the `known` keys, perhaps with later ones added.
  [[nodiscard]] bool continues(const WrappedKeys& known) const;
  /// Whether somebody with the password signed the statement.
  [[nodiscard]] bool verify(std::string_view statement, const Signature& signature) const;
  static std::string signed_message(std::string_view statement, uint64_t serial);
  /// The public fields that the wrapping authenticates.
  [[nodiscard]] std::string context() const;
  bool operator==(const WrappedKeys&) const = default;

  bool sealed = false;
  /// The revision that gave the store its first password.
  Revision since;
  /// One for each password that the store has had, oldest first.
  std::vector<std::string> ids;
  /// The public key of all signatures, so that a machine with no password can check them too.
  std::string signer;
  ScryptCost cost;
  std::string salt;
  std::string ciphertext;
};

}  // namespace gitkv::crypto
