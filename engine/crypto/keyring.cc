#include "engine/crypto/keyring.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/crypto/envelope.h"

namespace gitkv::crypto {
namespace {

constexpr size_t kSaltSize = 16;

std::string context_of(std::string_view header, const Uuid& uuid, std::string_view field) {
  return std::string(header).append(uuid.key_commit.bytes()).append(field);
}

}  // namespace

Keyring::Generation::Generation(std::string master_key)
    : master(std::move(master_key)),
      id(derive_key(master, "gitkv id").substr(0, kKeyIdSize)),
      data_key(derive_key(master, "gitkv data")),
      signing_key(derive_key(master, "gitkv signing")),
      hashing_key(derive_key(master, "gitkv hashing")) {}

std::optional<Keyring> Keyring::unwrap(const WrappedKeys& wrapped, std::string_view password) {
  const std::optional<std::string> masters =
      crypto::decrypt(scrypt(password, wrapped.salt, wrapped.cost), wrapped.context(), wrapped.ciphertext);
  if (!masters || masters->size() != wrapped.ids.size() * kKeySize) return std::nullopt;
  Keyring keyring;
  for (const std::string& id : wrapped.ids) {
    const size_t at = keyring.generations_.size() * kKeySize;
    // A machine knows the store by these ids, so others' keys must not pass under them.
    if (keyring.generations_.emplace_back(masters->substr(at, kKeySize)).id != id) return std::nullopt;
  }
  return public_key(keyring.generations_.front().signing_key) == wrapped.signer ? keyring : std::optional<Keyring>();
}

WrappedKeys Keyring::renew(const WrappedKeys& frame, std::string_view password) {
  generations_.emplace_back(random_bytes(kKeySize));
  WrappedKeys wrapped{.sealed = frame.sealed,
                      .since = frame.since,
                      .signer = public_key(generations_.front().signing_key),
                      .cost = frame.cost,
                      .salt = random_bytes(kSaltSize)};
  std::string masters;
  for (const Generation& generation : generations_) {
    wrapped.ids.push_back(generation.id);
    masters += generation.master;
  }
  crypto::encrypt(scrypt(password, wrapped.salt, wrapped.cost), wrapped.context(), masters, wrapped.ciphertext);
  return wrapped;
}

std::string Keyring::encrypt(const Uuid& uuid, std::string_view field, std::string_view plaintext,
                             std::string_view name_box) const {
  std::string bytes = Envelope::make_header(generations_.back().id, name_box);
  crypto::encrypt(generations_.back().data_key, context_of(bytes, uuid, field), plaintext, bytes);
  return bytes;
}

std::optional<std::string> Keyring::decrypt(const Uuid& uuid, std::string_view field,
                                            std::string_view ciphertext) const {
  const std::optional<Envelope> envelope = Envelope::parse(ciphertext);
  const Generation* generation = envelope ? find(envelope->key_id) : nullptr;
  if (generation == nullptr) return std::nullopt;
  return crypto::decrypt(generation->data_key, context_of(envelope->header, uuid, field), envelope->body);
}

Signature Keyring::sign(std::string_view statement, uint64_t serial) const {
  return {serial, crypto::sign(generations_.front().signing_key, WrappedKeys::signed_message(statement, serial))};
}

std::string Keyring::hash(std::string_view purpose, std::string_view text) const {
  return to_base64url(keyed_hash(generations_.front().hashing_key, fmt::format("{} {}", purpose, text)));
}

uint64_t next_serial(uint64_t last) { return std::max<uint64_t>(unix_milliseconds(wall_time()), last + 1); }

const Keyring::Generation* Keyring::find(std::string_view id) const {
  const auto found = std::ranges::find(generations_, id, &Generation::id);
  return found == generations_.end() ? nullptr : &*found;
}

}  // namespace gitkv::crypto
