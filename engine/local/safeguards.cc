#include "engine/local/safeguards.h"

#include "engine/base/error.h"

namespace gitkv::local {
namespace {

constexpr std::string_view kKeysNote = "keys";
/// Empty if there were none.
constexpr std::string_view kConfirmedKeysNote = "confirmed keys";

}  // namespace

std::shared_ptr<const crypto::WrappedKeys> Safeguards::keys() {
  return recent_.get(0, [&] { return read_keys(); });
}

std::shared_ptr<const crypto::WrappedKeys> Safeguards::read_keys() {
  const std::optional<std::string> text = notes_.get(kKeysNote);
  if (!text) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (*text != decoded_from_) keys_ = std::make_shared<const crypto::WrappedKeys>(crypto::WrappedKeys::decode(*text));
  decoded_from_ = *text;
  return keys_;
}

void Safeguards::set_keys(const std::optional<std::string>& text) {
  notes_.set(kKeysNote, text);
  recent_.forget(0);
}

void Safeguards::learn(const log::Head& head) {
  if (const auto known = keys(); known && !(head.keys && head.keys->continues(*known))) {
    throw Error(Fault::damaged,
                std::string("the store's encryption keys have been ") + (head.keys ? "replaced" : "removed") +
                    " since this machine last read it; restore the repository's log, or run `gitkv repair`");
  }
  if (head.keys) set_keys(head.keys->encode());
}

void Safeguards::learn_for_now(const log::Head& head) {
  if (!notes_.get(kConfirmedKeysNote)) notes_.set(kConfirmedKeysNote, notes_.get(kKeysNote).value_or(""));
  learn(head);
}

void Safeguards::unlearn() {
  const std::optional<std::string> confirmed = notes_.get(kConfirmedKeysNote);
  if (!confirmed) return;
  set_keys(confirmed->empty() ? std::nullopt : confirmed);
  notes_.set(kConfirmedKeysNote, std::nullopt);
}

void Safeguards::learn(const Entry& entry) {
  // Nothing in a sealed store is ever plaintext.
  if (!entry.encrypted || entry.key.is_sealed()) return;
  database_.execute(
      "INSERT INTO seen_encrypted VALUES (?1, ?2) ON CONFLICT DO UPDATE SET retired_serial = ?2 WHERE retired_serial < "
      "?2",
      entry.key.uuid().key_commit, entry.retired_serial);
}

std::optional<uint64_t> Safeguards::retired_serial(const Uuid& uuid) {
  Database::Rows rows = database_.query("SELECT retired_serial FROM seen_encrypted WHERE uuid = ?", uuid.key_commit);
  return rows.next() ? static_cast<uint64_t>(rows.integer(0)) : std::optional<uint64_t>();
}

void Safeguards::forget() {
  set_keys(std::nullopt);
  database_.execute("DELETE FROM seen_encrypted");
}

}  // namespace gitkv::local
