#include "engine/crypto/sealed_box.h"

#include <sodium/core.h>
#include <sodium/crypto_box.h>

#include "engine/base/error.h"

namespace gitkv::crypto {

std::string seal_for(std::string_view public_key, std::string_view secret) {
  const auto octets = [](std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); };
  std::string box(secret.size() + crypto_box_SEALBYTES, '\0');
  if (sodium_init() < 0 || public_key.size() != crypto_box_PUBLICKEYBYTES ||
      crypto_box_seal(reinterpret_cast<unsigned char*>(box.data()), octets(secret), secret.size(),
                      octets(public_key)) != 0) {
    throw Error(Fault::damaged, "the host's key for secrets is missing or bad");
  }
  return box;
}

}  // namespace gitkv::crypto
