#include "engine/react/rules_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv::react {
namespace {

/// A value in the rules, and its place there.
struct Part {
  [[noreturn]] void refuse(std::string_view cause) const {
    throw Error(Fault::invalid, place.empty() ? std::string(cause) : fmt::format("{}: {}", place, cause));
  }

  void expect(Type type) const {
    if (value.type != type) refuse(fmt::format("it must be {}, not {}", type_name({type}), type_name(value)));
  }

  [[nodiscard]] const std::string& text() const {
    expect(Type::string);
    if (contains(value.text, {"\0", 1})) refuse("it must not hold a NUL character");
    return value.text;
  }

  /// An object's members or an array's elements.
  [[nodiscard]] std::vector<Part> children(Type type) const {
    expect(type);
    std::vector<Part> parts;
    for (const JsonValue& child : value.children) {
      const bool is_word = !child.name.empty() && std::ranges::all_of(child.name, [](unsigned char letter) {
        return std::isalpha(letter) != 0 || letter == '_';
      });
      const std::string step = type == Type::array ? fmt::format("[{}]", parts.size())
                                                   : "." + (is_word ? child.name : one_line(json_quote(child.name)));
      parts.push_back({child, place + step});
    }
    return parts;
  }

  /// A misspelt member must not be ignored.
  void allow(std::initializer_list<std::string_view> names) const {
    for (const Part& member : children(Type::object)) {
      if (std::ranges::count(names, member.value.name) == 0)
        member.refuse(fmt::format("there is no such setting; use {}", fmt::join(names, ", ")));
    }
  }

  [[nodiscard]] std::optional<Part> find(const std::string& name) const {
    const JsonValue* member = value.find(name);
    return member != nullptr ? Part{*member, place + "." + name} : std::optional<Part>();
  }

  [[nodiscard]] Part require(const std::string& name) const {
    if (value.find(name) == nullptr) refuse(fmt::format("\"{}\" is missing", name));
    return *find(name);
  }

  /// None if there is no such member.
  [[nodiscard]] std::vector<Part> children_of(const std::string& name, Type type) const {
    const std::optional<Part> member = find(name);
    return member ? member->children(type) : std::vector<Part>();
  }

  /// Runs `parse`, and gives its failure this place.
  template <typename Parse>
  auto placed(const Parse& parse) const {
    try {
      return parse();
    } catch (const Error& error) {
      refuse(error.what());
    }
  }

  [[nodiscard]] Field field(std::string_view text) const {
    return placed([&] { return Field::parse(text); });
  }

  [[nodiscard]] Field field_without_arrays(std::string_view text) const {
    Field parsed = field(text);
    if (parsed.has_arrays()) refuse("this field can't have [] in it; name the whole array");
    return parsed;
  }

  const JsonValue& value;
  std::string place;
};

Collection& collection_for(const Part& part, const std::string& prefix, std::deque<Collection>& collections) {
  for (Collection& other : collections) {
    if (other.prefix == prefix) return other;
    if (other.prefix.starts_with(prefix) || prefix.starts_with(other.prefix)) {
      part.refuse(fmt::format("the collections \"{}\" and \"{}\" overlap; a key can be in only one", one_line(prefix),
                              one_line(other.prefix)));
    }
  }
  return collections.emplace_back(Collection{prefix});
}

/// Refuses a second rule for one field.
void claim(const Part& part, const Collection& collection, const Field& field) {
  for (const Field* other : collection.maintained()) {
    if (!other->overlaps(field)) continue;
    part.refuse(fmt::format("another rule writes {} in \"{}\"; a field can have only one", one_line(other->text),
                            one_line(collection.prefix)));
  }
}

Fields read_embed(const Part& owner) {
  Fields fields;
  for (const Part& part : owner.children_of("embed", Type::array)) {
    Field field = part.field_without_arrays(part.text());
    if (field.member() != "_id") fields.push_back(std::move(field));  // It is always there.
  }
  return fields;
}

void read_reference(const Part& part, Collection& from, std::deque<Collection>& collections) {
  part.allow({"to", "embed", "reverse", "on_delete"});
  Collection& to = collection_for(part.require("to"), part.require("to").text(), collections);
  const Field field = part.field(part.value.name);
  claim(part, from, field);
  Reference& reference = from.references.emplace_back(Reference{{part.place, field, read_embed(part)}, &from, &to});
  to.incoming.push_back(&reference);
  if (const std::optional<Part> action = part.find("on_delete")) {
    reference.cascades = action->text() == "cascade";
    if (!reference.cascades && action->text() != "null") action->refuse(R"(it must be "null" or "cascade")");
  }
  if (const std::optional<Part> reverse = part.find("reverse")) {
    reverse->allow({"field", "embed"});
    const Part name = reverse->require("field");
    Embedding list{reverse->place, name.field_without_arrays(name.text()), read_embed(*reverse)};
    claim(name, to, list.field);
    reference.reverse = std::move(list);
  }
}

void read_generator(const Part& part, Collection& collection) {
  const Field field = part.field_without_arrays(part.value.name);
  claim(part, collection, field);
  const std::string& program = part.text();
  if (trim(program).empty()) part.refuse("the expression is empty");
  collection.generators.push_back({field, part.placed([&] { return Expression(program); })});
}

Trigger read_trigger(const Part& part) {
  part.allow({"watch", "run", "timeout", "retries"});
  Trigger trigger;
  for (const Part& field : part.children_of("watch", Type::array)) trigger.watch.push_back(field.field(field.text()));
  if (part.find("watch") && trigger.watch.empty())
    part.require("watch").refuse("name a field, or leave it out to watch the whole document");

  const Part run = part.require("run");
  if (run.value.type != Type::array || run.value.children.empty())
    run.refuse(R"(it must be a program and its arguments, as ["./notify.sh", "-q"]; there is no shell)");
  for (const Part& word : run.children(Type::array)) trigger.command.push_back(word.text());

  if (const std::optional<Part> timeout = part.find("timeout")) {
    const auto span = parse_span(timeout->value.text + (timeout->value.type == Type::number ? "s" : ""));
    if (!span || span->count() == 0) timeout->refuse(R"(it must be whole seconds, or a time such as "30s" or "5m")");
    trigger.timeout = *span;
  }
  if (const std::optional<Part> retries = part.find("retries")) {
    const std::optional<uint8_t> count = parse_integer<uint8_t>(retries->value.text);
    if (!count) retries->refuse("it must be a whole number from 0 to 255");
    trigger.retries = *count;
  }
  return trigger;
}

/// An embedding, with the collections that it copies from and into.
struct Copy {
  const Embedding* rule;
  const Collection* source;
  const Collection* holder;
  bool is_list;
};

/// Whether `copy` takes in `wanted`, directly or through the copies that it takes in.
bool takes_in(const Copy& copy, const Copy& wanted, const std::vector<Copy>& all, std::set<const Copy*>& seen) {
  return std::ranges::any_of(all, [&](const Copy& inner) {
    const auto covers = [&](const Field& field) { return field.covers(inner.rule->field); };
    if (inner.holder != copy.source || std::ranges::none_of(copy.rule->embed, covers)) return false;
    return &inner == &wanted || (seen.insert(&inner).second && takes_in(inner, wanted, all, seen));
  });
}

/// A list that embeds itself multiplies at each step, too fast to be caught in the act.
void refuse_endless_lists(const std::deque<Collection>& collections) {
  std::vector<Copy> copies;
  for (const Collection& collection : collections) {
    for (const Reference& each : collection.references) {
      copies.push_back({&each, each.to, each.from, each.field.has_arrays()});
      if (each.reverse) copies.push_back({&*each.reverse, each.from, each.to, true});
    }
  }
  for (const Copy& copy : copies) {
    if (std::set<const Copy*> seen; !copy.is_list || !takes_in(copy, copy, copies, seen)) continue;
    throw Error(Fault::invalid, fmt::format("{}: these rules feed each other for ever, since {} embeds a field that "
                                            "holds it in turn; embed only plain fields of that one",
                                            copy.rule->place, one_line(copy.rule->field.text)));
  }
}

}  // namespace

void read_rules(const JsonValue& file, std::deque<Collection>& collections) {
  const Part top{file, ""};
  top.allow({"collections"});
  for (const Part& part : top.require("collections").children(Type::object)) {
    part.allow({"references", "generated", "triggers"});
    Collection& collection = collection_for(part, part.value.name, collections);
    for (const Part& each : part.children_of("references", Type::object)) read_reference(each, collection, collections);
    for (const Part& each : part.children_of("generated", Type::object)) read_generator(each, collection);
    for (const Part& each : part.children_of("triggers", Type::array))
      collection.triggers.push_back(read_trigger(each));
  }
  refuse_endless_lists(collections);
}

}  // namespace gitkv::react
