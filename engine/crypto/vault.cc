#include "engine/crypto/vault.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/record/json_value.h"

namespace gitkv::crypto {
namespace {

std::string settings_statement(const log::Head& head) {
  std::string members;
  for (const auto& [name, value] : head.settings)
    members += (members.empty() ? "" : ",") + json_quote(name) + ":" + json_quote(value);
  return "settings {" + members + "}";
}

/// A log that is started anew beside the keys has settings that nobody could sign.
bool has_initial_settings(const log::Head& head) {
  return head.settings == std::map<std::string, std::string>{{log::kLayoutSetting, "branches"}};
}

}  // namespace

std::shared_ptr<const WrappedKeys> Vault::wrapped() { return state_.safeguards.keys(); }

bool Vault::is_sealed() {
  const auto keys = wrapped();
  return keys && keys->sealed;
}

Vault::Keys Vault::available() {
  const auto newest = wrapped();
  const std::scoped_lock lock(mutex_);
  if (!newest || (keys_ && keys_->newest_id() == newest->ids.back()) || !password_.read) return keys_;
  if (newest != tried_on_ || (password_.is_given && now() >= next_try_)) {
    const std::optional<std::string> password = password_.read();
    const bool is_new = std::exchange(tried_on_, newest) != newest || password != tried_password_;
    tried_password_ = password;
    next_try_ = now() + std::chrono::seconds(1);
    if (std::optional<Keyring> opened = password && is_new ? Keyring::unwrap(*newest, *password) : std::nullopt) {
      keys_ = std::make_shared<const Keyring>(std::move(*opened));
    }
  }
  if (!keys_ && tried_password_) throw Error(Fault::no_key, "wrong password for this store");
  return keys_;
}

Vault::Keys Vault::for_reading() {
  if (!wrapped())
    throw Error(Fault::no_key,
                "the store has no password, so nothing can be encrypted; give it one with `gitkv passwd`");
  if (Keys keys = available()) return keys;
  throw Error(Fault::no_key, "this needs the store's password; set GITKV_PASSWORD or GITKV_PASSWORD_FILE");
}

Vault::Keys Vault::for_writing() {
  for_reading();
  if (Keys keys = if_writable()) return keys;
  throw Error(Fault::no_key, "the store's password has been changed; give the new one");
}

bool Vault::is_open() {
  const std::scoped_lock lock(mutex_);
  return keys_ != nullptr;
}

Vault::Keys Vault::if_open() { return password_.is_given || is_open() ? available() : nullptr; }

Vault::Keys Vault::if_writable() {
  const Keys keys = if_open();
  return keys && keys->newest_id() == wrapped()->ids.back() ? keys : nullptr;
}

void Vault::adopt(Keyring keys) {
  const std::scoped_lock lock(mutex_);
  keys_ = std::make_shared<const Keyring>(std::move(keys));
}

void Vault::require_password_expected() {
  if (!password_.is_given || wrapped()) return;
  throw Error(Fault::no_key,
              "a password was given, but this store has none and encrypts nothing; give it one with `gitkv passwd`, or "
              "leave the password out");
}

void Vault::check(const log::Head& head) {
  require_password_expected();
  if (!head.keys) return;
  if (if_open()) for_writing();
  const std::string note = "settings serial " + to_hex(head.keys->ids.front());
  const auto known = static_cast<uint64_t>(state_.notes.number(note));
  const std::optional<Signature>& signature = head.settings_signature;
  const bool is_genuine = signature
                              ? signature->serial >= known && head.keys->verify(settings_statement(head), *signature)
                              : known == 0 && has_initial_settings(head);
  if (!is_genuine) {
    throw Error(Fault::damaged,
                "the store's settings were changed without its password; look at them with `gitkv config`, and set one "
                "to approve them all");
  }
  if (signature) state_.notes.set_number(note, static_cast<int64_t>(signature->serial));
}

Signature Vault::sign_settings(const Keyring& keys, const log::Head& head) {
  const uint64_t last = head.settings_signature ? head.settings_signature->serial : 0;
  return keys.sign(settings_statement(head), next_serial(last));
}

}  // namespace gitkv::crypto
