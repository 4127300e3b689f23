// What users write.

#include "engine/base/text.h"
#include "engine/react/rules.h"
#include "engine/react/rules_reader.h"
#include "engine/record/canonical_json.h"
#include "engine/record/key.h"
#include "tests/fuzz/target.h"

// jq's compiler is not ours, and would take all of the time.
gitkv::react::Expression::Expression(const std::string& /*program*/) {}

namespace gitkv::fuzz {
namespace {

void run_key(std::string_view input) {
  const bool is_stored = input.starts_with('=');
  const Key key = is_stored ? Key::parse(input.substr(1)) : Key::from_json(input);
  try {
    expect(Key::parse(key.text()) == key, "a key's text gives the key");
    expect(printable(key.display()) == key.display(), "a key shows as printable text");
    expect(key.contested().space() != Key::Space::conflict, "no conflict is about another");
    if (key.space() == Key::Space::record)
      expect(canonical_json(key.text()) == key.text(), "canonical JSON stays as it is");
    directories_above(key);
  } catch (const Error& error) {
    expect(false, error.what());
  }
}

std::vector<std::string> key_seeds() {
  return {R"({"b": [1e21, -0.0, 5e-7, 9007199254740992, true, null], "\ud83d\ude00": "\u0000/\"", "\ufb33": 1.5})",
          R"("a/b/c")", R"(="a/b"/)", R"(=[1]!12.0)"};
}

void run_rules(std::string_view input) {
  std::deque<react::Collection> collections;
  react::read_rules(JsonValue::parse(input, kJsonDepthMax), collections);
  for (const react::Collection& collection : collections) static_cast<void>(collection.passes_repairs_on());
}

std::vector<std::string> rule_seeds() {
  return {R"({"collections": {
    "a/": {"references": {"b[].c": {"to": "b/", "embed": ["name"], "on_delete": "cascade",
                                    "reverse": {"field": "as", "embed": ["x.y"]}}},
           "generated": {"x.y": ".b"}},
    "b/": {"references": {"a": {"to": "a/", "embed": ["x"]}},
           "triggers": [{"watch": ["as[].x"], "run": ["true"], "timeout": "5s", "retries": 2}]}}})"};
}

}  // namespace

std::vector<Target> text_targets() { return {{"key", run_key, key_seeds}, {"rules", run_rules, rule_seeds}}; }

}  // namespace gitkv::fuzz
