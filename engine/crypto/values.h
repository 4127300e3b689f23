#pragma once

#include "engine/crypto/keyring.h"
#include "engine/record/record.h"

namespace gitkv::crypto {

/// Makes ciphertext of `plaintext` the value of `change`, whose key must have been sealed if it is to be. An append
/// becomes growth. The result owns the ciphertext.
Edit::Content encrypt_value(const Keyring& keys, Change& change, std::string_view plaintext);

/// Throws Fault::damaged unless `stored` was made for this key, and is as long as `value` says.
std::string decrypt_value(const Keyring& keys, const Key& key, const Value& value, std::string_view stored);

}  // namespace gitkv::crypto
