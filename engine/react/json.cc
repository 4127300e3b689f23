#include "engine/react/json.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace gitkv::react {
namespace {

std::vector<const JsonValue*> sorted_members(const JsonValue& object) {
  std::vector<const JsonValue*> members;
  members.reserve(object.children.size());
  for (const JsonValue& member : object.children) members.push_back(&member);
  std::ranges::sort(members, {}, &JsonValue::name);
  return members;
}

bool same_member(const JsonValue* left, const JsonValue* right) {
  return left->name == right->name && same(left, right);
}

}  // namespace

bool same(const JsonValue& left, const JsonValue& right) {
  if (left.type != right.type || left.text != right.text || left.children.size() != right.children.size()) return false;
  if (left.type == Type::object &&
      !std::ranges::equal(left.children, right.children, {}, &JsonValue::name, &JsonValue::name)) {
    return std::ranges::equal(sorted_members(left), sorted_members(right), same_member);
  }
  return std::ranges::equal(left.children, right.children,
                            [](const JsonValue& one, const JsonValue& other) { return same(one, other); });
}

bool same(const JsonValue* left, const JsonValue* right) {
  return left == nullptr || right == nullptr ? left == right : same(*left, *right);
}

Names differing_members(const JsonValue& left, const JsonValue& right) {
  Names names;
  for (const JsonValue& member : left.children) names.insert(member.name);
  const std::vector<const JsonValue*> members = sorted_members(left);
  for (const JsonValue& member : right.children) {
    const auto found = std::ranges::lower_bound(members, member.name, {}, &JsonValue::name);
    if (found != members.end() && same_member(*found, &member)) {
      names.erase(member.name);
    } else {
      names.insert(member.name);
    }
  }
  return names;
}

JsonValue* find_member(JsonValue& object, std::string_view name) { return const_cast<JsonValue*>(object.find(name)); }

JsonValue& set_member(JsonValue& object, const std::string& name, JsonValue value) {
  value.name = name;
  JsonValue* member = find_member(object, name);
  return member != nullptr ? *member = std::move(value) : object.children.emplace_back(std::move(value));
}

void copy_member(const JsonValue& source, const std::string& name, JsonValue& object) {
  if (const JsonValue* member = source.find(name)) {
    set_member(object, name, *member);
  } else {
    std::erase_if(object.children, [&](const JsonValue& child) { return child.name == name; });
  }
}

Extent extent_of(const JsonValue& value) {
  constexpr size_t kPunctuationBytes = 5;
  Extent extent{value.name.size() + value.text.size() + kPunctuationBytes};
  for (const JsonValue& child : value.children) {
    const Extent inner = extent_of(child);
    extent = {extent.bytes + inner.bytes, std::max(extent.depth, inner.depth)};
  }
  if (value.type == Type::array || value.type == Type::object) ++extent.depth;
  return extent;
}

std::string_view type_name(const JsonValue& value) {
  constexpr std::array kNames{"null", "a boolean", "a number", "a string", "an array", "an object"};
  return kNames.at(static_cast<size_t>(value.type));
}

}  // namespace gitkv::react
