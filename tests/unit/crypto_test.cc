#include <fcntl.h>

#include <algorithm>

#include "engine/crypto/keyring.h"
#include "engine/crypto/temporary_names.h"
#include "engine/record/json_fields.h"
#include "tests/unit/testing.h"

namespace gitkv::crypto {
namespace {

Json vectors() { return parse_json(File(Path(GITKV_VECTORS) / "encryption.json", O_RDONLY).read_rest()); }

TEST_CASE("the recorded vectors open") {
  const Json recorded = vectors();
  const WrappedKeys wrapped = WrappedKeys::decode(recorded["keys"].dump());
  CHECK_FALSE(Keyring::unwrap(wrapped, "another"));
  const Keyring keys = Keyring::unwrap(wrapped, recorded["password"].get<std::string>()).value();
  for (const Json& item : recorded["ciphertexts"]) {
    CHECK(keys.decrypt(item["uuid"].get<Uuid>(), item["field"].get<std::string>(), decode_bytes(item["ciphertext"])) ==
          item["plaintext"].get<std::string>());
  }
  for (const Json& item : recorded["signatures"]) {
    const auto signature = item["signature"].get<Signature>();
    CHECK(wrapped.verify(item["statement"].get<std::string>(), signature));
    CHECK_FALSE(wrapped.verify(item["statement"].get<std::string>(), {signature.serial + 1, signature.tag}));
  }
  for (const Json& item : recorded["sealed_keys"]) {
    CHECK(Key::from_string(keys.hash("key", item["key"].get<std::string>())).uuid() == item["uuid"].get<Uuid>());
  }
}

TEST_CASE("ciphertext is fresh each time, and no byte of it can change") {
  Keyring keys;
  keys.renew({.cost = {.n = 16}}, "password");
  const Uuid uuid = testing::key("k").uuid();
  const std::string ciphertext = keys.encrypt(uuid, "value", "text", "box");
  CHECK(keys.decrypt(uuid, "value", ciphertext) == "text");
  CHECK(keys.encrypt(uuid, "value", "text", "box") != ciphertext);
  CHECK_FALSE(keys.decrypt(testing::key("other").uuid(), "value", ciphertext));
  CHECK_FALSE(keys.decrypt(uuid, "name", ciphertext));
  for (size_t at = 0; at < ciphertext.size(); ++at) {
    std::string flipped = ciphertext;
    flipped[at] ^= 1;
    CHECK_FALSE(keys.decrypt(uuid, "value", flipped));
    CHECK_FALSE(keys.decrypt(uuid, "value", ciphertext.substr(0, at)));
  }
}

TEST_CASE("the keys of an old password open nothing that is written later") {
  Keyring keys;
  const WrappedKeys first = keys.renew({.cost = {.n = 16}}, "old");
  WrappedKeys second = keys.renew(first, "new");
  const Uuid uuid = testing::key("k").uuid();
  const std::string ciphertext = keys.encrypt(uuid, "value", "text");
  CHECK_FALSE(Keyring::unwrap(first, "old")->decrypt(uuid, "value", ciphertext));
  CHECK(Keyring::unwrap(second, "new")->decrypt(uuid, "value", ciphertext) == "text");
  second.sealed = true;
  CHECK_FALSE(Keyring::unwrap(second, "new"));
}

TEST_CASE("tools' temp files are known by their names") {
  const auto is_of = [](std::string_view name, std::string_view original) {
    return std::ranges::count(originals_of(name), original) != 0;
  };
  for (const char* name :
       {".k.json.swp", "k.json~", "k.json.tmp", "#k.json#", ".#k.json", ".k.json.Xy12Ab", "k.json.4711"})
    CHECK(is_of(name, "k.json"));
  CHECK(is_of(".env.swp", ".env"));
  CHECK_FALSE(is_of("id.pub", "id"));
  CHECK_FALSE(is_of("report-2027", "report"));
}

}  // namespace
}  // namespace gitkv::crypto
