#include "engine/react/linker.h"

#include <fmt/core.h>

#include <span>
#include <utility>

namespace gitkv::react {
namespace {

/// Whether `value` has the type. Null stands for no reference; anything else is reported.
bool has_type(const JsonValue& value, Type type, const Reference& reference, Draft& draft) {
  if (value.type != type && value.type != Type::null) {
    draft.problems.push_back(fmt::format("{} is left as written: it has {} where {} belongs", reference.field.text,
                                         type_name(value), type_name({type})));
  }
  return value.type == type;
}

/// Makes `to` agree with `from` at the end of `steps`, and keeps all else that the objects on the way hold.
void copy_field(const JsonValue& from, std::span<const Field::Step> steps, JsonValue& to) {
  const std::string& name = steps.front().name;
  JsonValue* own = find_member(to, name);
  if (steps.size() == 1 || own == nullptr || own->type != Type::object) return copy_member(from, name, to);
  const JsonValue* inner = from.find(name);
  copy_field(inner != nullptr ? *inner : kNothing, steps.subspan(1), *own);
  if (own->children.empty()) copy_member(kNothing, name, to);
}

}  // namespace

View Linker::view_of(const Document& document) const {
  const auto draft = drafts_.find(&document);
  return draft != drafts_.end() ? draft->second.view() : document.view();
}

void Linker::link(Draft& draft) {
  const Collection& collection = *draft.document->collection;
  for (const Reference& reference : collection.references) {
    if (!draft.frozen.contains(reference.field.member()) && follow(draft, reference, *draft.value, 0))
      return draft.value.reset();
  }
  for (const Reference* reference : collection.incoming) {
    if (reference->reverse && !draft.frozen.contains(reference->reverse->field.member()))
      list_referrers(draft, *reference);
  }
}

bool Linker::follow(Draft& draft, const Reference& reference, JsonValue& object, size_t at) {
  const Field::Step& step = reference.field.steps[at];
  const bool is_last = at + 1 == reference.field.steps.size();
  // Whether `value`, which stands at this step, has to go.
  const auto goes = [&](JsonValue& value) {
    return has_type(value, Type::object, reference, draft) &&
           (is_last ? resolve(draft, reference, value) : follow(draft, reference, value, at + 1));
  };
  JsonValue* member = find_member(object, step.name);
  if (member == nullptr) return false;
  if (!step.is_array) {
    if (!goes(*member)) return false;
    if (!reference.cascades) set_member(object, step.name, {Type::null, "null"});
    return reference.cascades;
  }
  if (!has_type(*member, Type::array, reference, draft)) return false;
  std::vector<JsonValue> elements = std::exchange(member->children, {});
  member->children.reserve(elements.size());
  for (JsonValue& element : elements) {
    if (!goes(element)) member->children.push_back(std::move(element));
  }
  return is_last && reference.cascades && member->children.size() < elements.size();
}

bool Linker::resolve(Draft& draft, const Reference& reference, JsonValue& value) {
  const Document& holder = *draft.document;
  const std::string* id = id_in(value);
  if (id == nullptr) {
    draft.problems.push_back(reference.field.text + " is left as written: it needs an _id that is a string");
    return false;
  }
  Document& target = *graph_.find(*reference.to, *id);
  const View source = view_of(target);
  if (!source.is_present) {
    if (target.is_present || deletions_.severs(holder, reference, target, patience_)) {
      draft.severed.insert(&target);
      return true;
    }
    draft.problems.push_back(fmt::format("{} is left as written: there is no document {}", reference.field.text,
                                         holder.quote(one_line(target.key()))));
    return false;
  }
  const bool would_leak = source.is_encrypted && !holder.is_encrypted();
  if (would_leak && !reference.embed.empty())
    draft.problems.push_back(reference.field.text + " embeds nothing from an encrypted document; encrypt this one too");
  draft.lacks_secrets |= would_leak && !reference.embed.empty();
  if (source.value == nullptr && !would_leak) return false;
  const JsonValue copies = would_leak ? kNothing : project(*source.value, reference.embed);
  for (const Field& field : reference.embed) copy_field(copies, field.steps, value);
  return false;
}

void Linker::list_referrers(Draft& draft, const Reference& reference) const {
  Document& target = *draft.document;
  const Embedding& reverse = *reference.reverse;
  const bool may_lose_references = reference.from->cascades();
  JsonValue list{Type::array};
  for (const Document* referrer : target.referrers[&reference]) {
    const View source = view_of(*referrer);
    if (source.value == nullptr) continue;
    if (may_lose_references && drafts_.contains(referrer) &&
        !graph_.named_in(source.value, reference.field, *reference.to).contains(&target)) {
      continue;
    }
    // That it refers to this one is itself part of its content.
    if (source.is_encrypted && !target.is_encrypted()) {
      draft.lacks_secrets = true;
      continue;
    }
    JsonValue& listed = list.children.emplace_back(project(*source.value, reverse.embed));
    listed.children.insert(listed.children.begin(), {Type::string, referrer->id, {}, "_id"});
  }
  draft.assign(reverse.field, std::move(list));
}

}  // namespace gitkv::react
