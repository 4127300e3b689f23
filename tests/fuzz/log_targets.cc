// The log, what is written into it, and its form in the local state.

#include "engine/crypto/envelope.h"
#include "engine/crypto/keyring.h"
#include "engine/local/packing.h"
#include "engine/log/apply.h"
#include "engine/log/run.h"
#include "engine/record/encoding.h"
#include "engine/record/properties.h"
#include "engine/relay/batch.h"
#include "tests/fuzz/target.h"

namespace gitkv::fuzz {
namespace {

constexpr Time kNow{std::chrono::seconds(1'800'000'000)};

constexpr const char* kBatch = R"({"writer": "a-writer", "store": "s", "seen": 3, "after": null, "writes": [
  {"sequence": 1, "time": 5, "changes": [
    {"key": "a/b", "value": "one", "mode": 420, "mtime": 7, "ttl": 86400, "xattrs": {"user.a": "AA==", "user.b": null}},
    {"key_text": "\"a\"/", "action": "replace", "kind": "directory", "ttl": 0},
    {"key": {"id": [7]}, "value_base64": "AAE=", "kind": "symlink", "expires": "2100-01-01", "if": "absent"}]},
  {"sequence": 2, "signature": "AA==", "changes": [
    {"key": "a/b", "append": "two", "derived": true},
    {"key": "a/b", "value": "three", "base": {"revision": 1, "expires": null}, "renamed_from": "GR6qhh0hVQuSA8L1_CnMSHM3vQs"},
    {"key": "c", "blob": "7324fc245963282d3d7fcf2335d23fe1d1729058", "size": 50, "encryption": {"name": "AA==",
     "plain_size": 7, "on": true, "retired_serial": "4", "grown_from": 2, "erases_plaintext": true}},
    {"key": "d", "value": "", "encryption": {"off": "1 AA==", "inherits_off": true}},
    {"key": {"id": [7]}, "action": "remove"}]}]})";

class EmptyStore final : public log::State {
  std::optional<Entry> find(const Uuid& /*uuid*/) override { return std::nullopt; }
  Value concatenate(const std::optional<Value>& /*start*/, std::string_view tail) override { return Value::of(tail); }
};

log::Applied applied(const relay::Batch& batch) {
  EmptyStore store;
  return log::apply(store, {batch.writes.begin(), batch.writes.end()}, {1}, kNow);
}

/// Whatever is written must be readable, or one writer would keep every reader out.
void expect_readable(const Entry& entry) {
  const std::string line = encode_entry(entry);
  try {
    expect(encode_entry(decode_entry(line)) == line, "an entry reads back as it was written");
  } catch (const Error& error) {
    expect(false, error.what());
  }
  expect(local::unpack_entry(local::pack(entry)) == entry, "an entry unpacks as it was packed");
}

void run_batch(std::string_view input) {
  for (const Entry& entry : applied(relay::decode_batch(input)).entries) expect_readable(entry);
}

std::vector<std::string> batch_seeds() { return {kBatch}; }

void run_entries(std::string_view input) {
  log::decode_entries(input, [](const Entry& entry) {
    expect_readable(entry);
    for (const char* name : kProperties) property_of(entry, name);
    Change change(entry.key);
    change.value = Value::of("next");
    changed(entry, change, kNow);
  });
  while (!input.empty()) log::Line::take(input);
}

std::vector<std::string> entry_seeds() {
  std::vector<std::string> lines;
  for (const Entry& entry : applied(relay::decode_batch(kBatch)).entries) lines.push_back(encode_entry(entry) + "\n");
  return lines;
}

void run_packing(std::string_view input) {
  if (input.starts_with('c')) {
    const Change change = local::unpack_change(input.substr(1));
    return expect(local::unpack_change(local::pack(change)) == change, "a change unpacks as it was packed");
  }
  const Entry entry = local::unpack_entry(input.substr(input.empty() ? 0 : 1));
  expect(local::unpack_entry(local::pack(entry)) == entry, "an entry unpacks as it was packed");
}

std::vector<std::string> packing_seeds() {
  const relay::Batch batch = relay::decode_batch(kBatch);
  std::vector<std::string> seeds;
  for (const Change& change : batch.writes.back().changes) seeds.push_back("c" + local::pack(change));
  for (const Entry& entry : applied(batch).entries) seeds.push_back("e" + local::pack(entry));
  return seeds;
}

struct Secrets {
  crypto::Keyring keyring;
  crypto::WrappedKeys wrapped = keyring.renew({.cost = {2, 1, 1}}, "password");
};

const Secrets& secrets() {
  static const Secrets made;
  return made;
}

void run_head(std::string_view input) {
  const log::Head head = log::decode_head(input);
  expect(log::decode_head(log::encode_head(head)) == head, "a head reads back as it was written");
  if (head.keys && head.settings_signature) static_cast<void>(head.keys->verify("settings", *head.settings_signature));
  static_cast<void>(head.retention());
}

std::vector<std::string> head_seeds() {
  return {log::encode_head({.store = "s",
                            .frozen = "why",
                            .settings = {{"history", "30d"}, {"layout", "packed"}},
                            .settings_signature = secrets().keyring.sign("settings", 1),
                            .keys = secrets().wrapped,
                            .unerased = {Uuid()},
                            .revision = {9},
                            .receipts = {{"writer", 4, {9}, {2}, {{3, "reason"}}}},
                            .runs = {{{1}, {4}}, {{5}, {8}}}})};
}

/// The input is a manifest, a newline, and receipts.
void run_manifest(std::string_view input) {
  log::decode_manifest(take_until(input, '\n'));
  const std::vector<log::Receipt> receipts = log::decode_receipts(input);
  expect(log::decode_receipts(log::encode_receipts(receipts)) == receipts, "receipts read back as they were written");
}

std::vector<std::string> manifest_seeds() {
  /// The manifest is the last blob of a run.
  struct LastBlob final : git::ObjectBuilder {
    ObjectId add(git::ObjectType type, std::string_view content) override {
      if (type == git::ObjectType::blob) text = content;
      return {};
    }
    std::string text;
  } last;
  const log::Applied all = applied(relay::decode_batch(kBatch));
  log::write_run({{1}, {kNow}, all.entries}, last);
  return {last.text + log::encode_receipts(all.receipts)};
}

/// The input is ciphertext, and then the bytes that are flipped in some of ours.
void run_ciphertext(std::string_view input) {
  const crypto::Keyring& keyring = secrets().keyring;
  if (const auto envelope = crypto::Envelope::parse(input)) {
    expect(envelope->header.size() + envelope->body.size() == input.size() && envelope->plain_size() < input.size(),
           "an envelope is its parts");
  }
  static const std::string genuine = keyring.encrypt({}, "value", "plaintext", "name");
  std::string forged = genuine;
  forged.resize(input.size());
  for (size_t at = 0; at < input.size(); ++at) forged[at] = static_cast<char>(forged[at] ^ input[at]);
  expect(keyring.decrypt({}, "value", forged).has_value() == (forged == genuine), "only our ciphertext decrypts");
}

std::vector<std::string> ciphertext_seeds() {
  const std::string genuine = secrets().keyring.encrypt({}, "value", "plaintext", "name");
  return {genuine, std::string(genuine.size(), '\0')};
}

void run_wrapped_keys(std::string_view input) {
  const auto wrapped = crypto::WrappedKeys::decode(input);
  expect(crypto::WrappedKeys::decode(wrapped.encode()) == wrapped, "keys read back as they were written");
  constexpr uint64_t kQuickWorkMax = 1 << 10;
  if (wrapped.cost.n * wrapped.cost.r * wrapped.cost.p <= kQuickWorkMax) crypto::Keyring::unwrap(wrapped, "password");
}

std::vector<std::string> wrapped_key_seeds() { return {secrets().wrapped.encode()}; }

}  // namespace

std::vector<Target> log_targets() {
  return {{"head", run_head, head_seeds},
          {"entries", run_entries, entry_seeds},
          {"manifest", run_manifest, manifest_seeds},
          {"batch", run_batch, batch_seeds},
          {"packing", run_packing, packing_seeds},
          {"ciphertext", run_ciphertext, ciphertext_seeds},
          {"wrapped-keys", run_wrapped_keys, wrapped_key_seeds}};
}

}  // namespace gitkv::fuzz
