#include "mount-tools/record_json.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/record/expiry.h"
#include "engine/record/properties.h"

namespace gitkv::tools {
namespace {

using Type = JsonValue::Type;

Error bad(const std::string& cause) { return {Fault::invalid, cause}; }

std::string decoded(const JsonValue& member) {
  std::optional<std::string> bytes = member.type == Type::string ? from_base64(member.text) : std::nullopt;
  if (!bytes) throw bad("\"" + one_line(member.name) + "\" is not base64");
  return std::move(*bytes);
}

void read_xattrs(const JsonValue* members, bool in_base64, Change& change) {
  if (members == nullptr) return;
  if (members->type != Type::object) throw bad("\"" + members->name + "\" must be an object");
  for (const JsonValue& member : members->children) {
    if (!is_storable_xattr(member.name) || member.type != Type::string) {
      throw bad("the xattr \"" + one_line(member.name) + "\" needs a name under user., and a string for its value");
    }
    change.xattrs[member.name] = in_base64 ? decoded(member) : member.text;
  }
}

void read_attributes(const JsonValue& object, Change& change) {
  if (const JsonValue* mode = object.find("mode")) {
    change.mode = parse_integer<uint32_t>(mode->text, 8);
    if (mode->type != Type::string || !change.mode || *change.mode > 07777)
      throw bad(R"("mode" must be octal in a string, such as "644")");
  }
  change.mtime = wall_time();
  if (const JsonValue* mtime = object.find("mtime_ns")) {
    const std::optional<int64_t> count = parse_integer<int64_t>(mtime->text);
    if (!count) throw bad(R"("mtime_ns" must be a whole number of nanoseconds)");
    change.mtime = Time(Duration(*count));
  }
  const auto text_of = [&](const char* name) {
    return object.find(name) != nullptr ? object.find(name)->text : std::optional<std::string>();
  };
  // A whole record that names no expiry has none, whatever its directory's default.
  if (change.mode) set_last_day(change, std::nullopt, wall_time());
  restore_expiry(change, text_of("ttl"), text_of("expires"), wall_time());
  set_property(change, "encrypt", text_of("encrypt"), wall_time());
  read_xattrs(object.find("xattrs"), false, change);
  read_xattrs(object.find("xattrs_base64"), true, change);
}

}  // namespace

void require_object(const JsonValue& object, std::initializer_list<std::string_view> allowed) {
  const auto names = [&] { return fmt::format("\"{}\"", fmt::join(allowed, "\", \"")); };
  if (object.type != Type::object) throw bad("expected an object, with members among " + names());
  for (const JsonValue& member : object.children) {
    if (std::ranges::count(allowed, member.name) == 0)
      throw bad("the member \"" + one_line(member.name) + "\" is not one of " + names());
  }
}

Key key_in(const JsonValue& object) {
  const JsonValue* key = object.find("key");
  if (key == nullptr) throw bad(R"("key" is missing)");
  return key->type == Type::string ? Key::from_string(key->text) : Key::from_json(key->dump());
}

std::optional<std::string> value_in(const JsonValue& object) {
  const JsonValue* value = object.find("value");
  const JsonValue* encoded = object.find("value_base64");
  if (value != nullptr && encoded != nullptr) throw bad(R"(give "value" or "value_base64", not both)");
  if (encoded != nullptr) return decoded(*encoded);
  if (value == nullptr) return std::nullopt;
  return value->type == Type::string ? value->text : value->dump();
}

Edit edit_for(Change change, std::optional<std::string_view> value) {
  Edit edit{std::move(change), std::nullopt};
  if (value) edit.content = {edit.change.value.value(), *value};
  return edit;
}

Incoming record_from_json(const JsonValue& object) {
  require_object(object, {"key", "value", "value_base64", "kind", "mode", "mtime_ns", "ttl", "expires", "encrypt",
                          "xattrs", "xattrs_base64"});
  const JsonValue* kind_member = object.find("kind");
  const std::optional<Kind> kind = kind_member != nullptr ? parse_kind(kind_member->text) : Kind::file;
  if (kind != Kind::file && kind != Kind::symlink && kind != Kind::directory)
    throw bad(R"("kind" must be file, symlink or directory)");

  const Key key = key_in(object);
  Incoming incoming{Change(kind == Kind::directory ? Key::directory(key.string().value_or(key.text() + "/")) : key),
                    value_in(object)};
  if (incoming.value.has_value() == (kind == Kind::directory))
    throw bad(incoming.value ? "a directory has no value" : R"("value" is missing)");
  if (kind == Kind::symlink && (incoming.value->empty() || contains(*incoming.value, {"\0", 1})))
    throw bad("a link needs a path as its value");
  Change& change = incoming.change;
  change.kind = kind;
  if (incoming.value) change.value = Value::of(*incoming.value);
  if (kind == Kind::symlink) change.mode = 0777;
  read_attributes(object, change);
  // A record that comes with its mode is a whole one; a bare key and value leave the rest as it is.
  if (change.mode || kind == Kind::directory) change.action = Change::Action::replace;
  return incoming;
}

void add_properties(JsonLine& line, const Entry& entry) {
  for (const char* name : kProperties) {
    if (const std::optional<std::string> setting = property_of(entry, name)) line.text(name, *setting);
  }
}

std::string record_to_json(const Entry& entry, std::string_view value) {
  JsonLine line;
  if (entry.kind == Kind::directory) {
    line.text("key", entry.key.string().value());
  } else {
    line.raw("key", entry.key.text()).bytes("value", value);
  }
  if (entry.kind != Kind::file) line.text("kind", kind_name(entry.kind));
  line.text("mode", fmt::format("{:o}", entry.mode)).number("mtime_ns", entry.mtime.time_since_epoch().count());
  add_properties(line, entry);
  if (!entry.xattrs.empty()) {
    const bool all_text = std::ranges::all_of(entry.xattrs, [](const auto& xattr) { return is_utf8(xattr.second); });
    JsonLine xattrs;
    for (const auto& [name, bytes] : entry.xattrs) xattrs.text(name, all_text ? bytes : to_base64(bytes));
    line.raw(all_text ? "xattrs" : "xattrs_base64", xattrs.object());
  }
  return line.object() + "\n";
}

}  // namespace gitkv::tools
