#pragma once

#include <initializer_list>
#include <string>

#include "engine/record/json_value.h"
#include "engine/record/record.h"
#include "mount-tools/output.h"

// Records as users write them in JSON: the lines of `export` and `import`, and the parts of a `txn`.
// Each reader throws Fault::invalid with the cause.

namespace gitkv::tools {

/// Room for a key or value of the greatest depth, inside the containers that hold it.
constexpr size_t kDocumentDepthMax = 132;

/// Throws unless `object` is one, with no member but the `allowed`: a misspelt one must not be ignored.
void require_object(const JsonValue& object, std::initializer_list<std::string_view> allowed);

/// The member "key": any JSON value.
Key key_in(const JsonValue& object);
/// The member "value", or "value_base64". A string stands for its text, and any other JSON for itself.
std::optional<std::string> value_in(const JsonValue& object);

/// A change, and the bytes of its value.
struct Incoming {
  Change change;
  std::optional<std::string> value;
};

/// It only points to `value`.
Edit edit_for(Change change, std::optional<std::string_view> value);

Incoming record_from_json(const JsonValue& object);
/// The members "ttl", "expires" and "encrypt", if it has them.
void add_properties(JsonLine& line, const Entry& entry);
/// One line. `value` is ignored for a directory.
std::string record_to_json(const Entry& entry, std::string_view value);

}  // namespace gitkv::tools
