#include "engine/react/field.h"

#include <algorithm>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv::react {

Field Field::parse(std::string_view text) {
  Field field{std::string(text)};
  for (std::string_view rest = text; !rest.empty() || field.steps.empty();) {
    std::string_view name = take_until(rest, '.');
    const bool is_array = name.ends_with("[]");
    if (is_array) name.remove_suffix(2);
    if (name.empty() || name != trim(name) || name.find_first_of("[]") != std::string::npos || text.ends_with('.')) {
      throw Error(Fault::invalid,
                  one_line(json_quote(text)) + " is not a field; write it as title, meta.editor or credits[].person");
    }
    field.steps.push_back({std::string(name), is_array});
  }
  return field;
}

bool Field::has_arrays() const { return std::ranges::any_of(steps, &Step::is_array); }

bool Field::covers(const Field& other) const {
  return std::ranges::mismatch(steps, other.steps, {}, &Step::name, &Step::name).in1 == steps.end();
}

std::vector<const JsonValue*> Field::values_in(const JsonValue& document) const {
  std::vector<const JsonValue*> values{&document};
  for (const Step& step : steps) {
    for (const JsonValue* object : std::exchange(values, {})) {
      const JsonValue* member = object->find(step.name);
      if (member == nullptr) continue;
      if (!step.is_array) {
        values.push_back(member);
      } else if (member->type == Type::array) {
        for (const JsonValue& element : member->children) values.push_back(&element);
      }
    }
  }
  return values;
}

const JsonValue* Field::find_in(const JsonValue& document) const {
  const JsonValue* value = &document;
  for (auto step = steps.begin(); value != nullptr && step != steps.end(); ++step) value = value->find(step->name);
  return value;
}

bool Field::assign(JsonValue& document, std::optional<JsonValue> value) const {
  if (!value && find_in(document) == nullptr) return true;
  JsonValue* object = &document;
  for (size_t at = 0; at + 1 < steps.size(); ++at) {
    JsonValue* inner = find_member(*object, steps[at].name);
    if (inner == nullptr || inner->type == Type::null) inner = &set_member(*object, steps[at].name, {Type::object});
    if (inner->type != Type::object) return false;
    object = inner;
  }
  if (value) {
    set_member(*object, steps.back().name, std::move(*value));
  } else {
    copy_member(kNothing, steps.back().name, *object);
  }
  return true;
}

JsonValue project(const JsonValue& document, const Fields& fields) {
  JsonValue projection{Type::object};
  for (const Field& field : fields) {
    if (const JsonValue* value = field.find_in(document)) field.assign(projection, *value);
  }
  return projection;
}

bool have_same_fields(const JsonValue& left, const JsonValue& right, const Fields& fields) {
  return std::ranges::all_of(fields, [&](const Field& field) {
    if (!field.has_arrays()) return same(field.find_in(left), field.find_in(right));
    return std::ranges::equal(field.values_in(left), field.values_in(right),
                              [](const JsonValue* one, const JsonValue* other) { return same(one, other); });
  });
}

}  // namespace gitkv::react
