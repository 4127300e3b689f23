#pragma once

#include <set>
#include <string>
#include <string_view>

#include "engine/record/json_value.h"

namespace gitkv::react {

using Type = JsonValue::Type;
using Names = std::set<std::string>;

constexpr size_t kDocumentBytesMax = 16 << 20;
constexpr size_t kDocumentDepthMax = 128;

/// A null, which has no members.
inline const JsonValue kNothing;

/// Whether they mean the same: the order of members doesn't count, and how a number is spelt does.
bool same(const JsonValue& left, const JsonValue& right);
/// The same, where null stands for a missing value.
bool same(const JsonValue* left, const JsonValue* right);
/// The members that two objects don't have alike.
Names differing_members(const JsonValue& left, const JsonValue& right);

JsonValue* find_member(JsonValue& object, std::string_view name);
/// A member keeps its place, and a new one goes last.
JsonValue& set_member(JsonValue& object, const std::string& name, JsonValue value);
/// Makes one member what it is in `source`, which may lack it.
void copy_member(const JsonValue& source, const std::string& name, JsonValue& object);

struct Extent {
  /// About how long it is without white space.
  size_t bytes = 0;
  size_t depth = 0;
};
Extent extent_of(const JsonValue& value);

/// As "a string", for a message.
std::string_view type_name(const JsonValue& value);

}  // namespace gitkv::react
