#include "engine/crypto/wrapped_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "engine/record/json_fields.h"

namespace gitkv::crypto {
namespace {

constexpr int kVersion = 1;

void check_cost(ScryptCost cost) {
  constexpr uint64_t kWorkMax = 1 << 22;  // 512 MiB, and four times what we ask ourselves.
  const bool is_in_range = cost.n > 1 && std::has_single_bit(cost.n) && cost.r > 0 && cost.p > 0 &&
                           cost.n <= kWorkMax && cost.r <= 32 && cost.p <= 16;
  if (is_in_range && cost.n * cost.r * cost.p <= kWorkMax) return;
  throw Error(Fault::damaged,
              fmt::format("scrypt's cost (N={}, r={}, p={}) is malformed or over the limit", cost.n, cost.r, cost.p));
}

}  // namespace

WrappedKeys WrappedKeys::decode(std::string_view text) {
  return decoding("the store's key file", [&] {
    const Json json = parse_json(text);
    if (json.at("version") != kVersion) throw Error(Fault::damaged, "its version is unknown; upgrade gitkv");
    const Json& scrypt = json.at("scrypt");
    WrappedKeys keys{
        .sealed = json.at("sealed").get<bool>(),
        .since = json.at("since").get<Revision>(),
        .signer = decode_bytes(json.at("signer")),
        .cost = {scrypt.at("n").get<uint64_t>(), scrypt.at("r").get<uint64_t>(), scrypt.at("p").get<uint64_t>()},
        .salt = decode_bytes(scrypt.at("salt")),
        .ciphertext = decode_bytes(json.at("wrapped"))};
    for (const Json& id : json.at("ids")) keys.ids.push_back(decode_bytes(id));
    check_cost(keys.cost);
    if (keys.ids.empty()) throw Error(Fault::damaged, "it has no key");
    return keys;
  });
}

std::string WrappedKeys::encode() const {
  Json json{{"version", kVersion},
            {"sealed", sealed},
            {"since", since},
            {"signer", to_base64url(signer)},
            {"scrypt", {{"n", cost.n}, {"r", cost.r}, {"p", cost.p}, {"salt", to_base64url(salt)}}},
            {"wrapped", to_base64url(ciphertext)}};
  for (const std::string& id : ids) json["ids"].push_back(to_base64url(id));
  return json.dump() + "\n";
}

bool WrappedKeys::continues(const WrappedKeys& known) const {
  if (ids.size() <= known.ids.size()) return *this == known;
  return sealed == known.sealed && since == known.since && signer == known.signer &&
         std::equal(known.ids.begin(), known.ids.end(), ids.begin());
}

bool WrappedKeys::verify(std::string_view statement, const Signature& signature) const {
  // One file operation checks the same few many times, and each check takes a tenth of a millisecond.
  thread_local std::array<std::string, 31> verified;
  const std::string message = signed_message(statement, signature.serial);
  const std::string question = fmt::format("{} {}{}{}", signature.tag.size(), signature.tag, signer, message);
  std::string& slot = verified.at(std::hash<std::string>()(question) % verified.size());
  if (slot != question && crypto::verify(signer, message, signature.tag)) slot = question;
  return slot == question;
}

std::string WrappedKeys::signed_message(std::string_view statement, uint64_t serial) {
  return fmt::format("{} {}", serial, statement);
}

std::string WrappedKeys::context() const {
  std::string text =
      fmt::format("gitkv keys {} {} {} {}", kVersion, sealed ? "sealed" : "open", since.number, to_base64url(signer));
  for (const std::string& id : ids) text += " " + to_base64url(id);
  return text;
}

}  // namespace gitkv::crypto
