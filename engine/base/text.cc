#include "engine/base/text.h"

#include <fmt/core.h>
#include <utf8cpp/utf8/core.h>
#include <utf8proc.h>

#include <array>
#include <cstdlib>

#include "engine/base/buffer.h"
#include "engine/base/handle.h"

namespace gitkv {
namespace {

/// The digits of an encoding. libsodium's codecs take constant time, which makes them ten times slower, and every entry
/// of the log passes through these.
class Alphabet {
 public:
  /// Above any digit's value.
  static constexpr unsigned kNoDigit = 0xff;

  constexpr explicit Alphabet(std::string_view digits, std::string_view synonyms = "") : digits_(digits) {
    values_.fill(kNoDigit);
    for (const std::string_view set : {digits, synonyms}) {
      for (size_t value = 0; value < set.size(); ++value) values_[static_cast<unsigned char>(set[value])] = value;
    }
  }

  /// For the low bits of `bits`.
  [[nodiscard]] char digit(unsigned bits) const { return digits_[bits & (digits_.size() - 1)]; }
  [[nodiscard]] unsigned value(char digit) const { return values_[static_cast<unsigned char>(digit)]; }

 private:
  std::string_view digits_;
  std::array<unsigned char, 256> values_{};
};

constexpr Alphabet kHex("0123456789abcdef", "0123456789ABCDEF");
constexpr Alphabet kBase64("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
constexpr Alphabet kBase64Url("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");

std::string encode_base64(std::string_view bytes, const Alphabet& alphabet) {
  std::string text = zeroed((bytes.size() + 2) / 3 * 4);
  char* next = text.data();
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const auto byte = [&](size_t place) {
      return place < bytes.size() ? static_cast<unsigned char>(bytes[place]) : 0U;
    };
    const unsigned bits = byte(at) << 16 | byte(at + 1) << 8 | byte(at + 2);
    for (const unsigned shift : {18, 12, 6, 0}) *next++ = alphabet.digit(bits >> shift);
  }
  text.resize((bytes.size() * 4 + 2) / 3);
  return text;
}

std::optional<std::string> decode_base64(std::string_view text, const Alphabet& alphabet) {
  std::string bytes = zeroed(text.size() * 3 / 4);
  char* next = bytes.data();
  unsigned all = 0;
  unsigned bits = 0;
  unsigned count = 0;
  for (const char digit : text) {
    all |= alphabet.value(digit);
    bits = bits << 6 | alphabet.value(digit);
    count += 6;
    if (count >= 8) *next++ = static_cast<char>(bits >> (count -= 8));
  }
  const bool ends_cleanly = count < 6 && (bits & ((1U << count) - 1)) == 0;
  return all != Alphabet::kNoDigit && ends_cleanly ? std::move(bytes) : std::optional<std::string>();
}

size_t padding_after(size_t digits) { return -digits % 4; }

}  // namespace

std::string to_hex(std::string_view bytes) {
  std::string text(2 * bytes.size(), '\0');
  char* next = text.data();
  for (const unsigned char byte : bytes) {
    *next++ = kHex.digit(byte >> 4);
    *next++ = kHex.digit(byte);
  }
  return text;
}

std::optional<std::string> from_hex(std::string_view text) {
  std::string bytes(text.size() / 2, '\0');
  char* next = bytes.data();
  unsigned all = 0;
  for (size_t at = 0; at + 1 < text.size(); at += 2) {
    const unsigned high = kHex.value(text[at]);
    const unsigned low = kHex.value(text[at + 1]);
    all |= high | low;
    *next++ = static_cast<char>(high << 4 | low);
  }
  return all != Alphabet::kNoDigit && text.size() % 2 == 0 ? std::move(bytes) : std::optional<std::string>();
}

std::string to_base64url(std::string_view bytes) { return encode_base64(bytes, kBase64Url); }

std::optional<std::string> from_base64url(std::string_view text) { return decode_base64(text, kBase64Url); }

std::string to_base64(std::string_view bytes) {
  std::string text = encode_base64(bytes, kBase64);
  text.append(padding_after(text.size()), '=');
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string joined(text);
  std::erase_if(joined, [](char letter) { return letter == '\r' || letter == '\n'; });
  const std::string_view digits = std::string_view(joined).substr(0, joined.find_last_not_of('=') + 1);
  if (joined.size() - digits.size() != padding_after(digits.size())) return std::nullopt;
  return decode_base64(digits, kBase64);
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

std::string composed(std::string_view text) {
  const Handle<utf8proc_uint8_t, free> normal(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(std::string(text).c_str())));
  return normal ? reinterpret_cast<const char*>(normal.get()) : std::string(text);
}

bool is_utf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace gitkv
