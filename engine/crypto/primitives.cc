#include "engine/crypto/primitives.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>
#include <openssl/params.h>
#include <openssl/rand.h>

#include <array>
#include <limits>

#include <utility>
#include "engine/base/error.h"
#include "engine/base/handle.h"

namespace gitkv::crypto {
namespace {

using Cipher = Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free>;

using KeyPair = Handle<EVP_PKEY, EVP_PKEY_free>;
using Digest = Handle<EVP_MD_CTX, EVP_MD_CTX_free>;

const unsigned char* in(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }
unsigned char* out(std::string& bytes, size_t at = 0) { return reinterpret_cast<unsigned char*>(bytes.data() + at); }
int size_of(std::string_view bytes) { return static_cast<int>(bytes.size()); }

void check(int result, const char* what) {
  if (result != 1)
    throw Error(Fault::io,
                std::string("OpenSSL cannot compute ") + what + "; check its configuration, and that memory is free");
}

/// Runs AES-256-GCM over `input`, up to the tag. The result is good until this thread's next call.
EVP_CIPHER_CTX* run_cipher(bool encrypting, std::string_view key, std::string_view nonce, std::string_view context,
                           std::string_view input, unsigned char* output) {
  static EVP_CIPHER* const gcm = EVP_CIPHER_fetch(nullptr, "AES-256-GCM", nullptr);
  thread_local const Cipher cipher(EVP_CIPHER_CTX_new());
  thread_local std::string last_key;
  // Setting up a key costs more than a short message does.
  const bool is_new = !are_equal(key, std::exchange(last_key, {}));
  check(EVP_CipherInit_ex2(cipher.get(), is_new ? gcm : nullptr, is_new ? in(key) : nullptr, in(nonce),
                           encrypting ? 1 : 0, nullptr),
        "AES");
  last_key = key;
  int size = 0;
  check(EVP_CipherUpdate(cipher.get(), nullptr, &size, in(context), size_of(context)), "AES");
  if (!input.empty()) check(EVP_CipherUpdate(cipher.get(), output, &size, in(input), size_of(input)), "AES");
  return cipher.get();
}

}  // namespace

std::string random_bytes(size_t size) {
  std::string bytes(size, '\0');
  check(RAND_bytes(out(bytes), size_of(bytes)), "random bytes");
  return bytes;
}

std::string scrypt(std::string_view password, std::string_view salt, ScryptCost cost) {
  std::string key(kKeySize, '\0');
  check(EVP_PBE_scrypt(password.data(), password.size(), in(salt), salt.size(), cost.n, cost.r, cost.p,
                       std::numeric_limits<uint32_t>::max(), out(key), key.size()),
        "scrypt");
  return key;
}

std::string derive_key(std::string_view master, std::string_view purpose) {
  const Handle<EVP_PKEY_CTX, EVP_PKEY_CTX_free> hkdf(EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, nullptr));
  std::string key(kKeySize, '\0');
  size_t size = key.size();
  check(EVP_PKEY_derive_init(hkdf.get()), "HKDF");
  check(EVP_PKEY_CTX_set_hkdf_md(hkdf.get(), EVP_sha256()), "HKDF");
  check(EVP_PKEY_CTX_set1_hkdf_key(hkdf.get(), in(master), size_of(master)), "HKDF");
  check(EVP_PKEY_CTX_add1_hkdf_info(hkdf.get(), in(purpose), size_of(purpose)), "HKDF");
  check(EVP_PKEY_derive(hkdf.get(), out(key), &size), "HKDF");
  return key;
}

std::string keyed_hash(std::string_view key, std::string_view message) {
  // Setting one up costs several times what using it does.
  thread_local const Handle<EVP_MAC, EVP_MAC_free> algorithm(EVP_MAC_fetch(nullptr, "HMAC", nullptr));
  thread_local const Handle<EVP_MAC_CTX, EVP_MAC_CTX_free> hmac(EVP_MAC_CTX_new(algorithm.get()));
  thread_local const int chosen = [] {
    std::string digest = "SHA256";
    const std::array<OSSL_PARAM, 2> parameters{OSSL_PARAM_construct_utf8_string("digest", digest.data(), 0),
                                               OSSL_PARAM_construct_end()};
    return EVP_MAC_CTX_set_params(hmac.get(), parameters.data());
  }();
  check(chosen, "HMAC");
  // With no key, to keep the last one, OpenSSL 3.0.2 wouldn't start afresh.
  check(EVP_MAC_init(hmac.get(), in(key), key.size(), nullptr), "HMAC");
  std::string hash(kKeySize, '\0');
  size_t size = 0;
  check(EVP_MAC_update(hmac.get(), in(message), message.size()), "HMAC");
  check(EVP_MAC_final(hmac.get(), out(hash), &size, hash.size()), "HMAC");
  return hash;
}

bool are_equal(std::string_view one, std::string_view other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

std::string public_key(std::string_view private_key) {
  const KeyPair pair(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, in(private_key), private_key.size()));
  std::string key(kKeySize, '\0');
  size_t size = key.size();
  check(pair ? EVP_PKEY_get_raw_public_key(pair.get(), out(key), &size) : 0, "Ed25519");
  return key;
}

std::string sign(std::string_view private_key, std::string_view message) {
  const KeyPair pair(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, in(private_key), private_key.size()));
  const Digest digest(EVP_MD_CTX_new());
  std::string signature(2 * kKeySize, '\0');
  size_t size = signature.size();
  check(EVP_DigestSignInit(digest.get(), nullptr, nullptr, nullptr, pair.get()), "Ed25519");
  check(EVP_DigestSign(digest.get(), out(signature), &size, in(message), message.size()), "Ed25519");
  return signature;
}

bool verify(std::string_view public_key, std::string_view message, std::string_view signature) {
  const KeyPair pair(EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, in(public_key), public_key.size()));
  const Digest digest(EVP_MD_CTX_new());
  return pair && EVP_DigestVerifyInit(digest.get(), nullptr, nullptr, nullptr, pair.get()) == 1 &&
         EVP_DigestVerify(digest.get(), in(signature), signature.size(), in(message), message.size()) == 1;
}

void encrypt(std::string_view key, std::string_view context, std::string_view plaintext, std::string& output) {
  const std::string nonce = random_bytes(kNonceSize);
  const size_t start = output.append(nonce).size();
  output.resize(start + plaintext.size() + kTagSize);
  EVP_CIPHER_CTX* const cipher = run_cipher(true, key, nonce, context, plaintext, out(output, start));
  int size = 0;
  check(EVP_CipherFinal_ex(cipher, nullptr, &size), "AES");
  check(EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, kTagSize, out(output, start + plaintext.size())), "AES");
}

std::optional<std::string> decrypt(std::string_view key, std::string_view context, std::string_view input) {
  if (input.size() < kNonceSize + kTagSize) return std::nullopt;
  std::string plaintext(input.size() - kNonceSize - kTagSize, '\0');
  std::string tag(input.substr(input.size() - kTagSize));
  EVP_CIPHER_CTX* const cipher = run_cipher(false, key, input.substr(0, kNonceSize), context,
                                            input.substr(kNonceSize, plaintext.size()), out(plaintext));
  int size = 0;
  check(EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, kTagSize, tag.data()), "AES");
  if (EVP_CipherFinal_ex(cipher, nullptr, &size) != 1) return std::nullopt;
  return plaintext;
}

}  // namespace gitkv::crypto
