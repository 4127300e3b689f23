#pragma once

#include <charconv>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace gitkv {

/// Immutable bytes that several readers can hold at once.
using Bytes = std::shared_ptr<const std::string>;
/// Takes a stream of bytes, piece by piece.
using Sink = std::function<void(std::string_view)>;

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view text);

/// The URL-safe alphabet, unpadded. Decoding accepts only what encoding gives.
std::string to_base64url(std::string_view bytes);
std::optional<std::string> from_base64url(std::string_view text);

/// The usual alphabet, padded. Decoding skips line breaks.
std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

/// Outside text made safe for a terminal: control characters and broken UTF-8 become \xNN.
std::string printable(std::string_view text);
/// Another program's words, printable, on one line of bounded length.
std::string one_line(std::string_view text);

/// Returns what precedes the first `separator`, and leaves in `text` what follows it.
std::string_view take_until(std::string_view& text, char separator);

/// Without the white space around it.
std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// Nothing unless the whole of `text` is a number that fits.
template <typename Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  Integer number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

bool is_utf8(std::string_view text);
/// UTF-8 text in Unicode's normal form C.
std::string composed(std::string_view text);

/// The environment variable's value; nothing if it is unset or empty.
std::optional<std::string> environment(const char* name);

}  // namespace gitkv
