#pragma once

#include "engine/crypto/vault.h"
#include "engine/record/record.h"

namespace gitkv::crypto {

/// Says what may be plaintext in a store that has a password. It believes only what is signed, and what this machine
/// has seen.
class Policy {
 public:
  Policy(local::State& state, Vault& vault) : state_(state), vault_(vault) {}

  /// Whether a write to the key must be encrypted, unless its writer says otherwise. `seen` is its last entry.
  bool is_due(const Key& key, const std::optional<Entry>& seen);
  /// Throws Fault::damaged if the version is plaintext where ciphertext is due.
  void require_genuine(const Entry& version);

  bool may_be_plaintext(const Entry& present);
  bool is_in_plain_directory(const Key& key);
  /// Whether the entry has an `off` of its own that holds.
  bool is_off(const Entry& entry);
  /// Gives the change what lets its key be plaintext. That takes the password, unless it already may be.
  void allow_plaintext(Change& change, const std::optional<Entry>& seen);
  static Signature sign_off(const Keyring& keys, const Uuid& uuid, uint64_t retired_serial);

 private:
  bool is_signed(const Entry& entry);

  bool was_plaintext_by_right(const Entry& version);
  /// Whether the key may be plaintext with no `off` of its own.
  bool inherits_off(const Key& key);

  bool is_copy_of_encrypted(const Key& key);

  local::State& state_;
  Vault& vault_;
};

}  // namespace gitkv::crypto
