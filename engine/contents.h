#pragma once

#include "engine/crypto/policy.h"
#include "engine/crypto/sealing.h"
#include "engine/read/value_reader.h"

namespace gitkv {

/// The line between what users see and what is stored. Beneath it there is no plaintext of an encrypted record.
class Contents {
 public:
  Contents(local::State& state, crypto::Vault& vault, crypto::Sealing& sealing, read::ValueReader& values)
      : state_(state), vault_(vault), sealing_(sealing), values_(values) {}

  /// Throws what reading the entry would, short of fetching it.
  void require_readable(const Entry& entry);
  /// Whether a write to the key would be encrypted. Throws Fault::no_key if it would need a password that we lack.
  bool check_write(const Key& key, std::optional<bool> encrypt);

  /// The plaintext of an entry's `stored` bytes.
  Bytes open(const Entry& entry, Bytes stored);
  Bytes read(const Entry& entry, const Patience& patience);

  /// Turns a user's edits into those to store: with their directories' defaults as of `time`, and encrypted, signed and
  /// sealed as is due. It reads the value of a record whose encryption alone changes.
  void prepare(std::vector<Edit>& edits, Time time);
  /// For a draft. The edits that would follow from it are left out.
  void prepare(Edit& edit, Time time);
  /// What arrives at `to` when `record` is renamed over whatever is there.
  Edit arrival(const Record& record, const Key& to, const Patience& patience);
  /// If the change creates a record and names no expiry, gives it the ttl of its directory.
  void apply_default_ttl(Change& change, const std::optional<Entry>& seen, Time time);

 private:
  void protect(Edit& edit, const std::optional<Entry>& seen);

  /// Gives an edit that only asks for a change of encryption the value that goes with it.
  void convert(Edit& edit, const Entry& seen);
  /// The edits that turning encryption on with `change` takes besides.
  std::vector<Edit> consequences(const Change& change);

  local::State& state_;
  crypto::Vault& vault_;
  crypto::Sealing& sealing_;
  read::ValueReader& values_;
  crypto::Policy policy_{state_, vault_};
};

}  // namespace gitkv
