#include "engine/crypto/sealing.h"

#include <fmt/format.h>

namespace gitkv::crypto {
namespace {

constexpr std::string_view kNameField = "name";
constexpr const char* kModeXattr = "user.mode";
constexpr size_t kShortHashSize = 22;

}  // namespace

Sealing::Sealing(Vault& vault, local::Index& index) : vault_(vault) {
  // Asking for the password here would hold up a transaction.
  index.name_sealed = [this](const Key& key) { return vault_.is_open() ? row_name(key) : std::nullopt; };
}

Key Sealing::bind(Key key) {
  if (key.is_sealed() || !is_on()) return key;
  const std::string hash = vault_.for_reading()->hash("key", key.text());
  const Key stored = key.space() == Key::Space::directory ? Key::directory(hash) : Key::from_string(hash);
  return stored.with_name_box("").revealed(key.text());
}

void Sealing::seal(Change& change) {
  if (!is_on()) return;
  const Vault::Keys keys = vault_.for_writing();
  Key& key = change.key = bind(std::move(change.key));
  reveal(key);
  if (!key.is_opaque()) {
    const Key subject = key.contested();
    key = key.with_name_box(keys->encrypt(subject.uuid(), kNameField, subject.text()));
  }
  for (const auto& [name, value] : std::exchange(change.xattrs, {})) {
    const std::string field = "user." + keys->hash("xattr", key.uuid().text() + name).substr(0, kShortHashSize);
    change.xattrs[field] = value ? keys->encrypt(key.uuid(), field, name + '\0' + *value) : value;
  }
  if (const std::optional<uint32_t> mode = std::exchange(change.mode, std::nullopt)) {
    change.xattrs[kModeXattr] = keys->encrypt(key.uuid(), kModeXattr, fmt::format("{:04o}", *mode));
  }
}

std::string Sealing::disguise(std::string_view text, bool is_path) {
  if (!is_on()) return std::string(text);
  const Vault::Keys keys = vault_.for_reading();
  std::string disguised;
  for (size_t start = 0; start < text.size();) {
    const size_t end = is_path ? std::min(text.find('/', start), text.size()) : text.size();
    disguised.append(keys->hash("index", text.substr(0, end)), 0, kShortHashSize).append(text.substr(end, 1));
    start = end + 1;
  }
  return disguised;
}

void Sealing::shelve(local::Database& database) {
  if (!is_on() || !vault_.if_open()) return;
  const uint64_t version = database.version();
  if (shelved_at_ == version) return;
  local::name_rows(database, [&](Key key) { return row_name(std::move(key)); });
  shelved_at_ = version;
}

std::optional<std::string> Sealing::row_name(Key key) {
  reveal(key);
  if (key.is_opaque()) return std::nullopt;
  const std::string name = local::plain_row_name(key);
  return name.front() + disguise(name.substr(1), name.front() == local::kPaths);
}

void Sealing::reveal(Key& key) {
  const Vault::Keys keys = key.is_opaque() ? vault_.available() : nullptr;
  if (!keys) return;
  const Key subject = key.contested();
  if (const std::optional<std::string> text = keys->decrypt(subject.uuid(), kNameField, key.name_box())) {
    key = key.revealed(*text + key.text().substr(subject.text().size()));
  }
}

void Sealing::reveal(Entry& entry) {
  if (!entry.key.is_sealed()) return;
  reveal(entry.key);
  const Vault::Keys keys = vault_.available();
  // Whoever can push can set the public mode, and remove the sealed one.
  if (entry.exists()) entry.mode = entry.kind == Kind::directory ? 0700 : 0600;
  for (const auto& [field, ciphertext] : std::exchange(entry.xattrs, {})) {
    const std::optional<std::string> text = keys ? keys->decrypt(entry.key.uuid(), field, ciphertext) : std::nullopt;
    if (field == kModeXattr) {
      entry.mode = parse_integer<uint32_t>(text.value_or(""), 8).value_or(entry.mode);
    } else if (text) {
      std::string_view value = *text;
      const std::string name(take_until(value, '\0'));
      entry.xattrs[name] = value;
    }
  }
}

}  // namespace gitkv::crypto
