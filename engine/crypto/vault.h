#pragma once

#include <memory>
#include <mutex>

#include "engine/crypto/keyring.h"
#include "engine/crypto/password.h"
#include "engine/local/state.h"

namespace gitkv::crypto {

/// Opens the store's keys with the password, once, and again when another machine has changed them. Safe for many
/// threads.
class Vault {
 public:
  using Keys = std::shared_ptr<const Keyring>;

  Vault(local::State& state, PasswordSource password) : state_(state), password_(std::move(password)) {}

  /// Null if the store has no password.
  std::shared_ptr<const WrappedKeys> wrapped();
  bool is_sealed();

  /// The keys that we have, which are not the newest if the password has changed since. Null if no password was given;
  /// throws Fault::no_key if it never worked.
  Keys available();
  /// These throw Fault::no_key where that returns null. Nothing may be encrypted or signed with older keys.
  Keys for_reading();
  Keys for_writing();
  /// These are null where `for_reading` and `for_writing` would have to ask for a password, or fail for want of one.
  Keys if_open();
  Keys if_writable();
  /// Whether the password has been tried, and has worked.
  bool is_open();
  /// Takes the keys that this process has just published.
  void adopt(Keyring keys);

  /// Throws unless a password that was given is the store's, and the settings are signed.
  void check(const log::Head& head);
  void require_password_expected();
  static Signature sign_settings(const Keyring& keys, const log::Head& head);

 private:
  local::State& state_;
  PasswordSource password_;

  std::mutex mutex_;
  Keys keys_;

  /// The last attempt that failed.
  std::shared_ptr<const WrappedKeys> tried_on_;
  std::optional<std::string> tried_password_;
  Instant next_try_;
};

}  // namespace gitkv::crypto
