#pragma once

#include "engine/crypto/wrapped_keys.h"

namespace gitkv::crypto {

/// A store's keys, in the clear. There is a generation for each password that it has had: the newest encrypts,
/// all of them decrypt, and the first signs and hashes. docs/security.md has the scheme.
class Keyring {
 public:
  /// Nothing if the password is wrong.
  static std::optional<Keyring> unwrap(const WrappedKeys& wrapped, std::string_view password);
  /// Adds a generation, and wraps them all. `frame` gives the public fields.
  WrappedKeys renew(const WrappedKeys& frame, std::string_view password);

  [[nodiscard]] const std::string& newest_id() const { return generations_.back().id; }

  /// Binds the ciphertext to one field of one record: "value", "name", or a sealed attribute's name.
  [[nodiscard]] std::string encrypt(const Uuid& uuid, std::string_view field, std::string_view plaintext,
                                    std::string_view name_box = {}) const;
  /// Nothing unless `encrypt` made it for that field, with a key that we have.
  [[nodiscard]] std::optional<std::string> decrypt(const Uuid& uuid, std::string_view field,
                                                   std::string_view ciphertext) const;

  [[nodiscard]] Signature sign(std::string_view statement, uint64_t serial) const;

  /// In base64url. It stays the same for the life of the store, as UUIDs must.
  [[nodiscard]] std::string hash(std::string_view purpose, std::string_view text) const;

 private:
  struct Generation {
    explicit Generation(std::string master_key);

    std::string master;
    std::string id;
    std::string data_key;
    std::string signing_key;
    std::string hashing_key;
  };

  [[nodiscard]] const Generation* find(std::string_view id) const;

  std::vector<Generation> generations_;
};

/// A serial above `last`. It is the time, so that it also passes those that the log has forgotten.
uint64_t next_serial(uint64_t last);

}  // namespace gitkv::crypto
