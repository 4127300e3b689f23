#include "engine/record/json_value.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv {
namespace {

using Json = nlohmann::json;
using Type = JsonValue::Type;

class TreeBuilder final : public nlohmann::json_sax<Json> {
 public:
  explicit TreeBuilder(size_t depth_max) : depth_max_(depth_max) {}

  JsonValue take() { return std::move(open_.front().children.front()); }

  bool null() override { return add(Type::null, "null"); }
  bool boolean(bool value) override { return add(Type::boolean, value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return add(Type::number, std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return add(Type::number, std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& literal) override { return add(Type::number, literal); }
  bool string(std::string& value) override { return add(Type::string, std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open(Type::object); }
  bool start_array(size_t /*size*/) override { return open(Type::array); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    name_ = std::move(name);
    return true;
  }

  bool end_object() override {
    std::vector<std::string_view> names;
    for (const JsonValue& member : open_.back().children) names.emplace_back(member.name);
    std::ranges::sort(names);
    if (const auto repeated = std::ranges::adjacent_find(names); repeated != names.end()) {
      throw Error(Fault::invalid, "the JSON has a duplicate member " + one_line(json_quote(*repeated)) + "; keep one");
    }
    return close();
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    std::string_view cause = error.what();
    take_until(cause, ' ');  // The library's own number for the error.
    // Where the text is one line of a file, "line 1" would mislead.
    constexpr std::string_view kFirstLine = "parse error at line 1, ";
    if (cause.starts_with(kFirstLine)) cause.remove_prefix(kFirstLine.size());
    throw Error(Fault::invalid, "not valid JSON: " + one_line(cause));
  }

 private:
  bool add(Type type, std::string text) {
    open_.back().children.push_back({type, std::move(text), {}, std::exchange(name_, {})});
    return true;
  }

  bool open(Type type) {
    if (open_.size() > depth_max_)
      throw Error(Fault::invalid, fmt::format("the JSON nests deeper than {} levels", depth_max_));
    open_.push_back({type, {}, {}, std::exchange(name_, {})});
    return true;
  }

  bool close() {
    open_[open_.size() - 2].children.push_back(std::move(open_.back()));
    open_.pop_back();
    return true;
  }

  size_t depth_max_;
  /// The containers being read, under one that holds the whole.
  std::vector<JsonValue> open_{1};
  std::string name_;
};

bool needs_no_escape(std::string_view text) {
  return std::ranges::none_of(text, [](unsigned char byte) { return byte < 0x20 || byte == '"' || byte == '\\'; });
}

}  // namespace

JsonValue JsonValue::parse(std::string_view text, size_t depth_max) {
  // The parser would take it for the end of the text.
  if (contains(text, {"\0", 1}))
    throw Error(Fault::invalid, "not valid JSON: it holds a NUL byte, so it isn't UTF-8 text");
  TreeBuilder builder(depth_max);
  Json::sax_parse(text, &builder);
  return builder.take();
}

std::string JsonValue::dump() const {
  if (type == Type::string) return json_quote(text);
  if (type != Type::array && type != Type::object) return text;
  std::string dumped(1, type == Type::array ? '[' : '{');
  for (const JsonValue& child : children) {
    if (dumped.size() > 1) dumped += ',';
    if (type == Type::object) dumped += json_quote(child.name) + ':';
    dumped += child.dump();
  }
  return dumped += type == Type::array ? ']' : '}';
}

const JsonValue* JsonValue::find(std::string_view member) const {
  const auto found = std::ranges::find(children, member, &JsonValue::name);
  return type == Type::object && found != children.end() ? &*found : nullptr;
}

JsonShape JsonShape::of(std::string_view text) {
  JsonShape shape;
  size_t depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\\') ++at;
    if (letter == '"') in_string = !in_string;
    if (in_string) continue;
    if (letter == ',' || letter == '[') ++shape.items;
    if (letter == '[' || letter == '{') shape.depth = std::max(shape.depth, ++depth);
    if ((letter == ']' || letter == '}') && depth > 0) --depth;
  }
  return shape;
}

std::string json_quote(std::string_view text) {
  if (!is_utf8(text)) throw Error(Fault::bad_encoding, one_line(text) + " is not UTF-8, which a key must be");
  return needs_no_escape(text) ? fmt::format("\"{}\"", text) : Json(text).dump();
}

std::string json_unquote(std::string_view quoted) {
  const std::string_view inside = quoted.substr(1, quoted.size() - 2);
  return needs_no_escape(inside) ? std::string(inside) : Json::parse(quoted).get<std::string>();
}

}  // namespace gitkv
