#include "mount-tools/serve/json_text.h"

#include <nlohmann/json.hpp>
#include <tuple>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/record/json_value.h"

namespace gitkv::serve {
namespace {

using Json = nlohmann::json;

/// The parser alone would skip a byte order mark, and stop at a NUL.
bool is_json(std::string_view text) {
  return !contains(text, {"\0", 1}) && without_byte_order_mark(text).size() == text.size() && Json::accept(text);
}

std::string why_not_json(std::string_view text) {
  if (contains(text, {"\0", 1}) || !is_utf8(text)) return "it isn't UTF-8 text";
  try {
    const auto keep_nothing = [](int /*depth*/, Json::parse_event_t /*event*/, Json& /*value*/) { return false; };
    std::ignore = Json::parse(text, keep_nothing);
  } catch (const Json::exception& error) {
    std::string_view cause = error.what();
    take_until(cause, ' ');  // The library's own number for the error.
    return one_line(cause);
  }
  return "it has a stray byte order mark";
}

/// Of the valid JSON string that `text` starts with.
size_t string_size(std::string_view text) {
  size_t at = 1;
  while (text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

}  // namespace

bool is_json_but_no_string(std::string_view text) { return !trim(text).starts_with('"') && is_json(text); }

Member only_member(std::string_view text) {
  const std::string_view whole = without_byte_order_mark(text);
  if (!is_json(whole)) throw Error(Fault::invalid, "the body is not valid JSON: " + why_not_json(whole));
  text = trim(whole);
  const std::string_view members = text.starts_with('{') ? trim(text.substr(1, text.size() - 2)) : "";
  if (!members.empty()) {
    const std::string_view name = members.substr(0, string_size(members));
    const std::string_view rest = trim(members.substr(members.find(':', name.size()) + 1));
    if (is_json(rest)) return {json_unquote(name), rest};
  }
  throw Error(Fault::invalid, R"(the body must be an object with one member, as {"mykey": "value"})");
}

}  // namespace gitkv::serve
