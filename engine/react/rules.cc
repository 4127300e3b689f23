#include "engine/react/rules.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/react/rules_reader.h"
#include "engine/record/entry.h"

namespace gitkv::react {

bool Collection::cascades() const { return std::ranges::any_of(references, &Reference::cascades); }

std::vector<const Field*> Collection::maintained() const {
  std::vector<const Field*> fields;
  for (const Reference& reference : references) fields.push_back(&reference.field);
  for (const Reference* reference : incoming) {
    if (reference->reverse) fields.push_back(&reference->reverse->field);
  }
  for (const Generator& generator : generators) fields.push_back(&generator.field);
  return fields;
}

bool Collection::passes_repairs_on() const {
  const auto copies_a_repair = [fields = maintained()](const Embedding& embedding) {
    return std::ranges::any_of(embedding.embed, [&](const Field& copied) {
      return std::ranges::any_of(fields, [&](const Field* field) { return field->overlaps(copied); });
    });
  };
  return cascades() || std::ranges::any_of(incoming, [&](const Reference* each) { return copies_a_repair(*each); }) ||
         std::ranges::any_of(references,
                             [&](const Reference& each) { return each.reverse && copies_a_repair(*each.reverse); });
}

Rules::Rules(const Path& file) : path(std::filesystem::absolute(file).lexically_normal()) {
  constexpr size_t kRulesBytesMax = 1 << 20;
  const File opened(file, O_RDONLY);
  try {
    const std::string text = opened.read_rest(kRulesBytesMax);
    if (text.size() > kRulesBytesMax) throw Error(Fault::invalid, "it is over the limit of 1 MiB");
    const JsonValue parsed = JsonValue::parse(text, kDocumentDepthMax);
    fingerprint = Value::of(parsed.dump()).blob.hex();
    read_rules(parsed, collections);
  } catch (const Error& error) {
    throw Error(Fault::invalid, fmt::format("{}: {}", printable(file.native()), error.what()));
  }
}

const Collection* Rules::collection_of(std::string_view key) const {
  const auto found =
      std::ranges::find_if(collections, [&](const Collection& each) { return key.starts_with(each.prefix); });
  return found != collections.end() ? &*found : nullptr;
}

const std::string* id_in(const JsonValue& value) {
  const JsonValue* id = value.find("_id");
  if (id == nullptr) return nullptr;
  const bool is_whole_number = id->type == Type::number && id->text.find_first_of(".eE") == std::string::npos;
  return id->type == Type::string || is_whole_number ? &id->text : nullptr;
}

}  // namespace gitkv::react
