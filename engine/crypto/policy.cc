#include "engine/crypto/policy.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/crypto/temporary_names.h"

namespace gitkv::crypto {
namespace {

std::string off_statement(const Uuid& uuid) { return "off " + uuid.text(); }

}  // namespace

bool Policy::is_due(const Key& key, const std::optional<Entry>& seen) {
  const auto keys = vault_.wrapped();
  if (!keys || keys->sealed) return keys != nullptr;
  if (seen && seen->is_present_on(ExpiryDay::of(wall_time())))
    return !may_be_plaintext(*seen) || is_copy_of_encrypted(key);
  // A name starts afresh only after a signed removal, since whoever can push can remove it.
  const bool was_encrypted = (seen && seen->encrypted) || state_.safeguards.retired_serial(key.uuid());
  return (was_encrypted && !(seen && is_off(*seen))) || !is_in_plain_directory(key) || is_copy_of_encrypted(key);
}

void Policy::require_genuine(const Entry& version) {
  const auto keys = version.value.is_plaintext() ? vault_.wrapped() : nullptr;
  if (!keys) return;
  const std::optional<Record> last = state_.drafts.find(version.key.uuid());
  const bool is_present = last && last->is_record() && last->value == version.value;
  const Uuid& uuid = version.key.uuid();
  const bool is_our_unsent_write = is_present && state_.index.last_change(uuid) != 0 &&
                                   Base::of(state_.index.published(uuid)).blob != version.value.blob;
  if (is_our_unsent_write) return;
  if (!keys->sealed &&
      (is_present ? may_be_plaintext(*last) : version.revision < keys->since || was_plaintext_by_right(version)))
    return;
  throw Error(
      Fault::damaged,
      "the record " + version.key.uuid().text() +
          " is plaintext where ciphertext is due, so it was written without the password; overwrite or remove it" +
          (keys->sealed ? "" : ", or accept it with `gitkv set KEY encrypt=off`"));
}

bool Policy::is_off(const Entry& entry) {
  return is_signed(entry) && entry.off->serial > state_.safeguards.retired_serial(entry.key.uuid()).value_or(0);
}

void Policy::allow_plaintext(Change& change, const std::optional<Entry>& seen) {
  if (vault_.is_sealed()) throw Error(Fault::not_permitted, "the store is sealed, so nothing in it can be plaintext");
  const Uuid& uuid = change.key.uuid();
  const bool decrypts = seen && seen->encrypted;
  change.inherits_off = !change.encrypt;
  change.encrypt = decrypts ? false : std::optional<bool>();
  if (seen && is_off(*seen)) {
    change.off = seen->off;
  } else if (decrypts || vault_.if_writable() || change.key.space() != Key::Space::record ||
             !inherits_off(change.key)) {
    const uint64_t retired =
        std::max(seen ? seen->retired_serial : 0, state_.safeguards.retired_serial(uuid).value_or(0));
    change.off = sign_off(*vault_.for_writing(), uuid, retired);
  }
}

Signature Policy::sign_off(const Keyring& keys, const Uuid& uuid, uint64_t retired_serial) {
  return keys.sign(off_statement(uuid), next_serial(retired_serial));
}

bool Policy::is_signed(const Entry& entry) {
  return entry.off && !entry.encrypted && vault_.wrapped() &&
         vault_.wrapped()->verify(off_statement(entry.key.contested().uuid()), *entry.off);
}

bool Policy::may_be_plaintext(const Entry& present) {
  return is_off(present) || (!present.encrypted && inherits_off(present.key));
}

bool Policy::was_plaintext_by_right(const Entry& version) {
  if (version.encrypted || is_signed(version)) return !version.encrypted;
  const Key key = version.key.contested();
  return is_in_plain_directory(key) || std::ranges::any_of(directories_above(key), [&](const Key& directory) {
           return std::ranges::any_of(state_.versions.of(directory.uuid()),
                                      [&](const Entry& past) { return is_signed(past); });
         });
}

bool Policy::inherits_off(const Key& key) {
  return !state_.safeguards.retired_serial(key.uuid()) && is_in_plain_directory(key);
}

bool Policy::is_in_plain_directory(const Key& key) {
  for (const Key& directory : directories_above(key)) {
    const std::optional<Record> entry = state_.drafts.find(directory.uuid());
    if (entry && (entry->off || entry->encrypted)) return is_off(*entry);
    if (state_.safeguards.retired_serial(directory.uuid())) return false;
  }
  return false;
}

bool Policy::is_copy_of_encrypted(const Key& key) {
  const std::string path = key.string().value_or("");
  const auto is_encrypted = [&](const Uuid& uuid) {
    const std::optional<Record> original = state_.drafts.find(uuid);
    return original && original->value.is_encrypted();
  };
  return std::ranges::any_of(originals_of(last_name(path)), [&](std::string_view name) {
    const std::optional<Uuid> uuid = Uuid::parse(name);
    return (uuid && is_encrypted(*uuid)) || is_encrypted(Key::from_string(join_path(parent_path(path), name)).uuid());
  });
}

}  // namespace gitkv::crypto
