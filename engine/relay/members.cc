#include "engine/relay/members.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"

namespace gitkv::relay {

using Type = JsonValue::Type;

Members::Members(const JsonValue& json, std::string place, std::initializer_list<std::string_view> known)
    : json_(json), place_(std::move(place)) {
  if (json.type != Type::object) throw fault("it must be an object");
  for (size_t at = 0; at < json.children.size(); ++at) {
    if (std::ranges::find(known, json.children[at].name) == known.end())
      throw fault(fmt::format("member {} is none of: {}", at + 1, fmt::join(known, ", ")));
  }
}

bool Members::is_null(std::string_view name) const {
  const JsonValue* member = find(name);
  return member != nullptr && member->type == Type::null;
}

std::optional<std::string_view> Members::text(std::string_view name) const {
  const JsonValue* member = find(name);
  if (member == nullptr) return std::nullopt;
  if (member->type != Type::string) throw wants(name, "a string");
  return member->text;
}

std::optional<int64_t> Members::number(std::string_view name, int64_t least, int64_t most) const {
  const JsonValue* member = find(name);
  if (member == nullptr) return std::nullopt;
  const std::optional<int64_t> value = parse_integer<int64_t>(member->text);
  if (member->type != Type::number || !value || *value < least || *value > most)
    throw wants(name, fmt::format("a whole number from {} to {}", least, most));
  return value;
}

std::optional<bool> Members::flag(std::string_view name) const {
  const JsonValue* member = find(name);
  if (member == nullptr) return std::nullopt;
  if (member->type != Type::boolean) throw wants(name, "true or false");
  return member->text == "true";
}

std::optional<std::string> Members::bytes(const std::string& name) const {
  std::optional<std::string> decoded = parsed(name + "_base64", "base64, with its padding", from_base64);
  const std::optional<std::string_view> plain = text(name);
  if (plain && decoded) throw fault(fmt::format(R"(it has both "{0}" and "{0}_base64"; keep one)", name));
  if (plain) return std::string(*plain);
  return decoded;
}

const std::vector<JsonValue>& Members::list(std::string_view name) const {
  const JsonValue* member = find(name);
  if (member == nullptr || member->type != Type::array || member->children.empty())
    throw wants(name, "an array of one object or more");
  return member->children;
}

Error Members::wants(std::string_view name, std::string_view wanted) const {
  return fault(fmt::format(R"("{}" must be {})", name, wanted));
}

Error Members::fault(std::string_view cause) const {
  return {Fault::invalid, fmt::format("bad batch{}{}: {}", place_.empty() ? "" : ", ", place_, cause)};
}

}  // namespace gitkv::relay
