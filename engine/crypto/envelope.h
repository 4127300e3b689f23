#pragma once

#include "engine/crypto/wrapped_keys.h"

namespace gitkv::crypto {

/// Ciphertext as it is stored, taken apart. That needs no password.
struct Envelope {
  /// Nothing unless `bytes` have the form.
  static std::optional<Envelope> parse(std::string_view bytes);
  static std::string make_header(std::string_view key_id, std::string_view name_box);

  [[nodiscard]] uint32_t plain_size() const { return static_cast<uint32_t>(body.size() - kNonceSize - kTagSize); }

  std::string_view header;
  std::string_view key_id;
  /// A sealed record's value carries its key, so that its branch is enough to restore it.
  std::string_view name_box;
  std::string_view body;
};

}  // namespace gitkv::crypto
