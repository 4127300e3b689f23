#pragma once

#include <atomic>
#include "engine/crypto/vault.h"
#include "engine/record/record.h"

namespace gitkv::crypto {

/// Turns keys, modes and xattrs into what a sealed store holds, and back; in any other store it changes nothing.
///
/// To all beneath it, a sealed store is an ordinary one whose keys are hashes and whose xattrs are ciphertext. Each
/// attribute is encrypted apart, so that a publisher with no password can still merge changes to different ones.
class Sealing {
 public:
  Sealing(Vault& vault, local::Index& index);

  bool is_on() { return vault_.is_sealed(); }

  /// The key with the UUID that it has in this store. These throw Fault::no_key in a sealed one without the password.
  Key bind(Key key);
  void seal(Change& change);
  /// What the local index has in place of a key's `text`. A path stays one, of as many names.
  std::string disguise(std::string_view text, bool is_path);
  /// Gives their disguised names to the rows that lack them. Rows come without, since any process may add them.
  void shelve(local::Database& database);

  /// These leave opaque what they can't decrypt.
  void reveal(Key& key);
  void reveal(Entry& entry);

 private:
  std::optional<std::string> row_name(Key key);

  Vault& vault_;
  /// The database's version when no row was left that we could name.
  std::atomic<uint64_t> shelved_at_ = 0;
};

}  // namespace gitkv::crypto
