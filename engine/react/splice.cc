#include "engine/react/splice.h"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/base/text.h"

// The text has been parsed already, so finding its pieces needs no checks.

namespace gitkv::react {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

std::string_view take(std::string_view& text, size_t size) {
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(taken.size());
  return taken;
}

std::string_view take_space(std::string_view& text) { return take(text, text.find_first_not_of(kSpace)); }

std::string_view take_value(std::string_view& text) {
  if (!contains("\"[{", text.substr(0, 1))) return take(text, text.find_first_of(" \t\r\n,]}"));
  size_t at = 0;
  for (int depth = 0; at == 0 || depth > 0; ++at) {
    if (text[at] == '[' || text[at] == '{') ++depth;
    if (text[at] == ']' || text[at] == '}') --depth;
    if (text[at] != '"') continue;
    for (++at; text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
  }
  return take(text, at);
}

/// A member or an element, as it is written.
struct Item {
  std::string_view lead;  ///< The white space before it.
  std::string_view name;
  std::string_view colon;  ///< With the white space around it.
  std::string_view value;
  std::string_view trail;
};

std::vector<Item> items_of(std::string_view text, const JsonValue& container) {
  std::vector<Item> items(container.children.size());
  for (Item& item : items) {
    take(text, 1);  // The bracket, or a comma.
    item.lead = take_space(text);
    if (container.type == Type::object) {
      item.name = take_value(text);
      item.colon = take(text, text.find_first_not_of(" \t\r\n:"));
    }
    item.value = take_value(text);
    item.trail = take_space(text);
  }
  return items;
}

/// The last line break in some white space, and the indentation after it; empty if there is none.
std::string_view margin_of(std::string_view space) {
  const size_t end = space.rfind('\n');
  if (end == std::string_view::npos) return {};
  return space.substr(end > 0 && space[end - 1] == '\r' ? end - 1 : end);
}

constexpr size_t kNew = std::string::npos;

/// For each child of `after`, which child of `before` it continues.
std::vector<size_t> origins(const JsonValue& before, const JsonValue& after) {
  const std::vector<JsonValue>& old = before.children;
  std::vector<size_t> found;
  if (before.type == Type::object) {
    std::unordered_map<std::string_view, size_t> places;
    for (const JsonValue& member : old) places.emplace(member.name, places.size());
    for (const JsonValue& member : after.children) found.push_back(places.try_emplace(member.name, kNew).first->second);
    return found;
  }
  const auto is_kin = [](const JsonValue& one, const JsonValue& other) {
    return one.find("_id") != nullptr ? same(one.find("_id"), other.find("_id")) : same(one, other);
  };
  size_t next = 0;
  for (const JsonValue& element : after.children) {
    const size_t left = after.children.size() - found.size();
    while (old.size() - next > left && !is_kin(old[next], element)) ++next;
    const bool is_new = old.size() - next < left && (next == old.size() || !is_kin(old[next], element));
    found.push_back(is_new ? kNew : next++);
  }
  return found;
}

class Splicer {
 public:
  /// Learns the document's style from its first members.
  explicit Splicer(const std::vector<Item>& members) {
    if (members.empty()) return;
    colon_ = members.front().colon.ends_with(':') ? ":" : ": ";
    const std::string_view margin = margin_of(members.back().lead);
    indent_ = margin.substr(margin.find('\n') + 1);
    after_comma_ = (margin.empty() && members.size() > 1 ? members[1].lead : colon_).ends_with(' ') ? " " : "";
  }

  /// `margin` is what starts the value's line, and empty if its neighbours share that line.
  void edit(std::string_view text, const JsonValue& before, const JsonValue& after, std::string_view margin) {
    if (same(before, after)) {
      output_ += text;
    } else if (before.type != after.type || before.children.empty() || after.children.empty()) {
      write(after, margin);
    } else {
      edit_container(text, before, after);
    }
  }

  std::string finish() { return std::move(output_); }

 private:
  void edit_container(std::string_view text, const JsonValue& before, const JsonValue& after) {
    const std::vector<Item> items = items_of(text, before);
    const std::vector<size_t> sources = origins(before, after);
    const std::string_view last_margin = margin_of(items.back().lead);
    const std::string_view usual_lead = !last_margin.empty() ? last_margin
                                        : items.size() > 1   ? items.back().lead
                                                             : after_comma_;
    output_ += text.front();
    for (size_t at = 0; at < sources.size(); ++at) {
      const size_t source = sources[at];
      const std::string_view lead = at == 0                         ? items.front().lead
                                    : source == kNew || source == 0 ? usual_lead
                                                                    : items[source].lead;
      output_.append(at > 0 ? "," : "").append(lead);
      if (source == kNew) {
        write_child(after, after.children[at], margin_of(lead));
        continue;
      }
      const Item& item = items[source];
      output_.append(item.name).append(item.colon);
      edit(item.value, before.children[source], after.children[at], margin_of(lead));
      if (at + 1 < sources.size() && source + 1 < items.size()) output_ += item.trail;
    }
    output_.append(items.back().trail) += text.back();
  }

  void write(const JsonValue& value, std::string_view margin) {
    if (value.children.empty()) {
      output_ += value.dump();
      return;
    }
    const std::string inner = margin.empty() ? "" : std::string(margin).append(indent_);
    output_ += value.type == Type::array ? '[' : '{';
    for (const JsonValue& child : value.children) {
      if (&child != &value.children.front()) output_.append(",").append(margin.empty() ? after_comma_ : "");
      output_ += inner;
      write_child(value, child, inner);
    }
    output_.append(margin) += value.type == Type::array ? ']' : '}';
  }

  void write_child(const JsonValue& container, const JsonValue& child, std::string_view margin) {
    if (container.type == Type::object) output_.append(json_quote(child.name)).append(colon_);
    write(child, margin);
  }

  std::string_view colon_ = ":";
  std::string_view after_comma_;
  std::string_view indent_;
  std::string output_;
};

}  // namespace

std::string splice(std::string_view text, const JsonValue& before, const JsonValue& after) {
  const std::string_view start = take(text, text.find('{'));
  const std::string_view object = take(text, text.rfind('}') + 1);
  Splicer splicer(items_of(object, before));
  splicer.edit(object, before, after, {});
  return std::string(start).append(splicer.finish()).append(text);
}

}  // namespace gitkv::react
