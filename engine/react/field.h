#pragma once

#include <optional>
#include <vector>

#include "engine/react/json.h"

namespace gitkv::react {

/// A place in a document, as `title`, `meta.editor`, `tags[]` or `credits[].person`.
struct Field {
  struct Step {
    std::string name;
    bool is_array = false;
  };

  /// Throws Fault::invalid.
  static Field parse(std::string_view text);

  /// The document's own member that it is in.
  [[nodiscard]] const std::string& member() const { return steps.front().name; }
  [[nodiscard]] bool has_arrays() const;
  /// Whether `other` is this field, or inside it.
  [[nodiscard]] bool covers(const Field& other) const;
  [[nodiscard]] bool overlaps(const Field& other) const { return covers(other) || other.covers(*this); }

  /// All that the document has there.
  [[nodiscard]] std::vector<const JsonValue*> values_in(const JsonValue& document) const;

  // For a field without arrays.

  /// Null if it is missing.
  [[nodiscard]] const JsonValue* find_in(const JsonValue& document) const;
  /// Makes the objects on the way; nothing removes the field. False if something else is in the place of one of them.
  bool assign(JsonValue& document, std::optional<JsonValue> value) const;

  std::string text;
  std::vector<Step> steps;
};

using Fields = std::vector<Field>;

/// An object with only those of `fields` that the document has. They have no arrays.
JsonValue project(const JsonValue& document, const Fields& fields);
bool have_same_fields(const JsonValue& left, const JsonValue& right, const Fields& fields);

}  // namespace gitkv::react
