#include "engine/crypto/values.h"

#include "engine/base/error.h"

namespace gitkv::crypto {
namespace {

constexpr std::string_view kValueField = "value";

}  // namespace

Edit::Content encrypt_value(const Keyring& keys, Change& change, std::string_view plaintext) {
  check_value_size(plaintext.size());
  const auto stored = std::make_shared<const std::string>(
      keys.encrypt(change.key.contested().uuid(), kValueField, plaintext, change.key.name_box()));
  if (change.append && !change.value) change.grown_from = plaintext.size() - change.append->size();
  change.value = Value::of(*stored);
  change.value->plain_size = plaintext.size();
  change.append.reset();
  change.encrypt.reset();
  change.off.reset();
  return {*change.value, *stored, stored};
}

std::string decrypt_value(const Keyring& keys, const Key& key, const Value& value, std::string_view stored) {
  std::optional<std::string> plaintext = keys.decrypt(key.contested().uuid(), kValueField, stored);
  if (plaintext && plaintext->size() == value.plain_size) return std::move(*plaintext);
  throw Error(Fault::damaged,
              "the record " + key.uuid().text() +
                  " has been tampered with: its ciphertext is not authentic; `gitkv log` lists its earlier versions");
}

}  // namespace gitkv::crypto
