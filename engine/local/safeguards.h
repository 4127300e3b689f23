#pragma once

#include "engine/local/notes.h"

namespace gitkv::local {

/// What this machine has seen of the store's encryption. It outlasts the index, so that whoever can push can't take
/// any of it back.
class Safeguards {
 public:
  Safeguards(Database& database, Notes& notes) : database_(database), notes_(notes) {}

  /// Null if the store has no password. The pointer changes only with the keys.
  std::shared_ptr<const crypto::WrappedKeys> keys();
  /// Throws Fault::damaged unless the head has the keys that we know, or later ones.
  void learn(const log::Head& head);
  void learn(const Entry& entry);
  /// As `learn`, for a head that only a cache vouches for; `unlearn` takes that back.
  void learn_for_now(const log::Head& head);
  void unlearn();
  /// For a key that has been seen encrypted, the serial that an `off` must pass.
  std::optional<uint64_t> retired_serial(const Uuid& uuid);
  /// For a new store in the place of the old.
  void forget();

 private:
  std::shared_ptr<const crypto::WrappedKeys> read_keys();
  void set_keys(const std::optional<std::string>& text);

  Database& database_;
  Notes& notes_;
  Recent<int, std::shared_ptr<const crypto::WrappedKeys>> recent_{database_};
  std::mutex mutex_;
  std::string decoded_from_;
  std::shared_ptr<const crypto::WrappedKeys> keys_;
};

}  // namespace gitkv::local
