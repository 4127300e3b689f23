#include "engine/base/text.h"

#include <fmt/core.h>
#include <sodium/utils.h>
#include <utf8cpp/utf8/core.h>

#include <cstdlib>

namespace gitkv {
namespace {

const unsigned char* octets(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }
unsigned char* octets(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

std::string encode_base64(std::string_view bytes, int variant) {
  std::string text(sodium_base64_encoded_len(bytes.size(), variant) - 1, '\0');
  sodium_bin2base64(text.data(), text.size() + 1, octets(bytes), bytes.size(), variant);
  return text;
}

std::optional<std::string> decode_base64(std::string_view text, int variant, const char* ignored) {
  std::string bytes(text.size() * 3 / 4, '\0');
  size_t size = 0;
  if (sodium_base642bin(octets(bytes), bytes.size(), text.data(), text.size(), ignored, &size, nullptr, variant) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace

std::string to_hex(std::string_view bytes) {
  std::string text(bytes.size() * 2, '\0');
  sodium_bin2hex(text.data(), text.size() + 1, octets(bytes), bytes.size());
  return text;
}

std::optional<std::string> from_hex(std::string_view text) {
  std::string bytes(text.size() / 2, '\0');
  if (sodium_hex2bin(octets(bytes), bytes.size(), text.data(), text.size(), nullptr, nullptr, nullptr) != 0) {
    return std::nullopt;
  }
  return bytes;
}

std::string to_base64url(std::string_view bytes) {
  return encode_base64(bytes, sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

std::optional<std::string> from_base64url(std::string_view text) {
  return decode_base64(text, sodium_base64_VARIANT_URLSAFE_NO_PADDING, nullptr);
}

std::string to_base64(std::string_view bytes) { return encode_base64(bytes, sodium_base64_VARIANT_ORIGINAL); }

std::optional<std::string> from_base64(std::string_view text) {
  return decode_base64(text, sodium_base64_VARIANT_ORIGINAL, "\r\n");
}

std::string printable(std::string_view text) {
  const bool valid = is_utf8(text);
  std::string shown;
  for (size_t at = 0; at < text.size(); ++at) {
    const unsigned char byte = text[at];
    const bool starts_c1_control = valid && byte == 0xc2 && static_cast<unsigned char>(text[at + 1]) < 0xa0;
    if (starts_c1_control) {
      shown += fmt::format("\\xc2\\x{:02x}", static_cast<unsigned char>(text[++at]));
    } else if (byte < 0x20 || byte == 0x7f || (byte > 0x7f && !valid)) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += text[at];
    }
  }
  return shown;
}

std::string one_line(std::string_view text) {
  constexpr size_t kLengthMax = 500;
  std::string joined;
  while (!text.empty() && joined.size() < kLengthMax) {
    const std::string_view line = trim(take_until(text, '\n'));
    if (line.empty()) continue;
    if (!joined.empty()) joined += ' ';
    joined += printable(line.substr(0, kLengthMax));
  }
  return joined;
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpace)));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(utf8::starts_with_bom(text.begin(), text.end()) ? sizeof utf8::bom : 0);
}

bool is_utf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace gitkv
