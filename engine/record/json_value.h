#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gitkv {

/// JSON as a user wrote it: numbers keep their digits, and members their order.
struct JsonValue {
  enum class Type { null, boolean, number, string, array, object };

  /// Throws Fault::invalid, with the cause, for text that isn't JSON, nests too deeply or repeats a member.
  static JsonValue parse(std::string_view text, size_t depth_max);

  /// Without white space.
  [[nodiscard]] std::string dump() const;
  /// An object's member; null if it has none of that name.
  [[nodiscard]] const JsonValue* find(std::string_view member) const;

  Type type = Type::null;
  /// A string's characters, or any other scalar's literal.
  std::string text;
  std::vector<JsonValue> children;
  /// Set in an object's children.
  std::string name;
};

/// What parsing JSON text would take, told at a glance. Parsed, a long list of tiny values takes fifty times its size.
struct JsonShape {
  static JsonShape of(std::string_view text);

  size_t depth = 0;
  /// About how many values it has.
  size_t items = 0;
};

/// The canonical JSON string for `text`. Throws Fault::bad_encoding unless it is UTF-8.
std::string json_quote(std::string_view text);
/// The inverse, for a canonical JSON string.
std::string json_unquote(std::string_view quoted);

}  // namespace gitkv
