#pragma once

#include <utility>

#include "engine/react/document.h"

namespace gitkv::react {

/// What a document should become.
struct Draft {
  Document* document = nullptr;
  /// Nothing if it is to be deleted.
  std::optional<JsonValue> value;
  /// The deleted targets that it no longer refers to. It is only right while they stay absent.
  DocumentSet severed;
  /// Members that rules must leave as they are.
  Names frozen;
  /// What couldn't be done. They quote nothing from an encrypted document.
  std::vector<std::string> problems;
  /// Whether a generated field has changed, which other expressions may read.
  bool was_generated = false;
  /// Whether something was left out of it for being encrypted.
  bool lacks_secrets = false;

  [[nodiscard]] View view() const { return value ? View{&*value, true, document->is_encrypted()} : View(); }
  /// Sets or removes a field that a rule writes, unless some of the user's data is in the way.
  void assign(const Field& field, std::optional<JsonValue> content) {
    if (!field.assign(*value, std::move(content)))
      problems.push_back(field.text + " is left out, since what should hold it is not an object");
  }
};

}  // namespace gitkv::react
