#include "engine/publish/index_state.h"

#include "engine/crypto/policy.h"
#include "engine/crypto/values.h"

namespace gitkv::publish {

std::optional<Entry> IndexState::find(const Uuid& uuid) {
  auto found = found_.find(uuid);
  if (found == found_.end()) {
    std::optional<Entry> entry = state_.index.published(uuid);
    found = found_.emplace(uuid, entry ? std::make_unique<Entry>(std::move(*entry)) : nullptr).first;
  }
  return found->second ? *found->second : std::optional<Entry>();
}

Value IndexState::concatenate(const std::optional<Value>& start, std::string_view tail) {
  std::string bytes = start ? *read(*start) : "";
  check_value_size(bytes.size() + tail.size());
  const Value value = Value::of(bytes.append(tail));
  keep(value, std::make_shared<const std::string>(std::move(bytes)));
  return value;
}

bool IndexState::can_encrypt() {
  if (!keyring_) keyring_ = vault_.if_writable();
  return keyring_ != nullptr;
}

Change IndexState::encrypt(const Change& change, const std::optional<Entry>& current) {
  const std::optional<std::string> own = change.value ? plaintext(change.key, *change.value) : "";
  if (!own) return change;
  Change result = change;
  std::string bytes = *own + std::exchange(result.append, std::nullopt).value_or("");
  const size_t kept = std::min<size_t>(bytes.size(), std::exchange(result.grown_from, std::nullopt).value_or(0));
  const bool grows = change.action == Change::Action::update && (change.grown_from || !change.value);
  if (grows && current && current->kind == Kind::file) {
    // Plaintext that was planted must not pass into ciphertext; it loses a conflict instead.
    const bool is_planted = current->value.is_plaintext() && !crypto::Policy(state_, vault_).may_be_plaintext(*current);
    if (const std::optional<std::string> start = is_planted ? std::nullopt : plaintext(current->key, current->value)) {
      bytes.replace(0, kept, *start);
      result.grown_from = start->size();
      result.base = Base::of(current);
    }
  } else if (grows && !(current && current->exists())) {
    // A change of encryption alone doesn't bring back what has been deleted.
    if (change.grown_from && change.base.value_or(Base()).blob && kept == bytes.size())
      return Change(change.key, Change::Action::check);
    bytes.erase(0, kept);
  }
  if (change.writes_plaintext()) state_.note_erasure();
  const Edit::Content stored = crypto::encrypt_value(*keyring_, result, bytes);
  keep(stored.value, stored.owner);
  return result;
}

Bytes IndexState::read_if_here(const Value& value) {
  if (const auto made = made_.find(value.blob); made != made_.end()) return made->second;
  std::optional<std::string> bytes = state_.cache.get(value);
  return bytes ? std::make_shared<const std::string>(std::move(*bytes)) : nullptr;
}

Bytes IndexState::read_if_near(const Value& value) {
  Bytes bytes = read_if_here(value);
  return !bytes && values_.stays_in_repository(value) ? values_.read(value, patience_) : bytes;
}

Bytes IndexState::read(const Value& value) {
  const auto made = made_.find(value.blob);
  return made != made_.end() ? made->second : values_.read(value, patience_);
}

void IndexState::keep(const Value& value, Bytes bytes) {
  state_.cache.put(value, *bytes);
  made_[value.blob] = std::move(bytes);
}

std::optional<std::string> IndexState::plaintext(const Key& key, const Value& value) {
  const Bytes stored = read(value);
  try {
    return value.is_encrypted() ? crypto::decrypt_value(*keyring_, key, value, *stored) : *stored;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace gitkv::publish
