#include "mount-tools/expectation.h"

#include <fmt/core.h>

#include "mount-tools/describe.h"
#include "mount-tools/units.h"

namespace gitkv::tools {

std::vector<Option> Expectation::options(std::vector<Option> others) {
  others.insert(others.end(), {{"if-absent", nullptr, "only if the key doesn't exist"},
                               {"if-present", nullptr, "only if it does"},
                               {"if-value", "V", "only if its value is exactly V"},
                               {"if-revision", "N", "only if it last changed in revision N"}});
  return others;
}

std::optional<Expectation> Expectation::from(const CommandLine& line) {
  Expectation expectation{.value = line.value("if-value")};
  if (line.has("if-absent") || line.has("if-present")) expectation.present = line.has("if-present");
  if (const auto text = line.value("if-revision")) expectation.revision = {parse_revision(*text, "--if-revision")};
  if (line.has("if-absent") && (line.has("if-present") || expectation.value || expectation.revision)) {
    throw UsageError("--if-absent can't hold together with another condition");
  }
  if (!expectation.present && !expectation.value && !expectation.revision) return std::nullopt;
  return expectation;
}

Condition Expectation::require(Store& store, const Published& published, const Key& key) const {
  const std::optional<Entry>& current = published.entry;
  const auto failure = [&](const std::string& why) {
    return NotSo(fmt::format("condition failed: {} {}", key.display(), why));
  };
  if (current && present == false) throw failure("exists");
  if (!current && (present == true || value || revision > Revision())) throw failure("does not exist");
  if (current && revision && current->revision != *revision)
    throw failure(fmt::format("is at revision {}", current->revision.number));
  const auto holds = [&](const std::string& text) {
    store.require_readable(*current);
    if (!current->value.is_encrypted()) return current->value == Value::of(text);
    return current->value.content_size() == text.size() && *store.read(*current, {}) == text;
  };
  if (value && !holds(*value))
    throw failure(holds(*value + "\n") ? "has that value, but followed by a newline" : "has another value");
  return published.unchanged;
}

void rewrite_text(Invocation& invocation, const Client::Rewrite& next) {
  const Key key = invocation.key(0);
  const std::string text =
      invocation.client().rewrite_text(key, next, until_interrupted().within(invocation.timeout()));
  invocation.wants_json() ? JsonLine().key(key).text("value", text).print() : print(text + "\n");
}

}  // namespace gitkv::tools
