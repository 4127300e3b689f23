#include "engine/record/canonical_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/record/json_value.h"

namespace gitkv {
namespace {

/// A positive double as its fewest digits: 0.`digits` times ten to the `point`.
struct Decimal {
  explicit Decimal(double number) {
    std::array<char, 32> buffer{};
    std::string_view text(buffer.data(),
                          std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::scientific).ptr);
    digits = take_until(text, 'e');
    std::erase(digits, '.');
    point = std::stoi(std::string(text)) + 1;
  }

  std::string digits;
  int point = 0;
};

/// ECMAScript's Number::toString, which RFC 8785 adopts.
std::string number_text(double number) {
  if (number == 0) return "0";
  if (number < 0) return "-" + number_text(-number);
  auto [digits, point] = Decimal(number);
  const int count = static_cast<int>(digits.size());
  if (point > 21 || point <= -6) {
    return fmt::format("{}e{:+}", count > 1 ? digits.insert(1, ".") : digits, point - 1);
  }
  if (point >= count) return digits.append(point - count, '0');
  return point > 0 ? digits.insert(point, ".") : "0." + std::string(-point, '0') + digits;
}

/// Whether the integer `literal` is `number` itself, or the way that canonical form writes it.
bool holds_integer(double number, std::string_view literal) {
  if (literal.starts_with('-')) literal.remove_prefix(1);
  if (literal == fmt::format("{:.0f}", std::abs(number))) return true;
  Decimal shortest(std::abs(number));
  shortest.digits.resize(shortest.point, '0');
  return literal == shortest.digits;
}

/// Orders UTF-8 as its UTF-16 would be: U+E000 to U+FFFF come after the planes that need surrogates.
bool precedes_in_utf16(const std::string& left, const std::string& right) {
  const auto rank = [](unsigned char byte) { return byte == 0xee || byte == 0xef ? byte + 0x10 : byte; };
  return std::ranges::lexicographical_compare(left, right, {}, rank, rank);
}

std::string canonical_number(const std::string& literal) {
  double number = 0;  // It stays so if the literal is too small; the parser has refused any that is too large.
  std::from_chars(literal.data(), literal.data() + literal.size(), number);
  const bool is_integer = literal.find_first_of(".eE") == std::string::npos;
  const bool vanished = number == 0 && literal.find_first_of("123456789") < literal.find_first_of("eE");
  if (vanished || (is_integer && !holds_integer(number, literal))) {
    throw Error(Fault::invalid, fmt::format("a JSON number is a double, so {} would become {}; write it as a string",
                                            one_line(literal), number_text(number)));
  }
  return number_text(number);
}

void canonicalize(JsonValue& value) {
  if (value.type == JsonValue::Type::number) value.text = canonical_number(value.text);
  if (value.type == JsonValue::Type::object) std::ranges::sort(value.children, precedes_in_utf16, &JsonValue::name);
  for (JsonValue& child : value.children) canonicalize(child);
}

}  // namespace

std::string canonical_json(std::string_view text) {
  JsonValue value = JsonValue::parse(text, kJsonDepthMax);
  canonicalize(value);
  return value.dump();
}

}  // namespace gitkv
