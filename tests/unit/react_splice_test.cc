#include <random>

#include "engine/react/splice.h"
#include "tests/unit/testing.h"

namespace gitkv::react {
namespace {

JsonValue parsed(std::string_view text) { return JsonValue::parse(text, kDocumentDepthMax); }

std::string spliced(std::string_view text, std::string_view wanted) {
  return splice(text, parsed(text), parsed(wanted));
}

/// Small, with few names and scalars, so that two of them have much in common.
std::string random_json(std::mt19937& random, int depth, bool is_object) {
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return std::string(choices.begin()[random() % choices.size()]);
  };
  const auto space = [&] { return pick({"", "", " ", "\n  ", "\r\n\t"}); };
  std::string text = is_object ? "{" : "[";
  for (const char* name : {R"("_id")", R"("a:")", R"("\"}")"}) {
    if (random() % 4 == 0) continue;
    text += (text.size() > 1 ? "," : "") + space();
    if (is_object) text += name + space() + ":" + space();
    text += depth > 0 && random() % 2 == 0 ? random_json(random, depth - 1, random() % 2 == 0)
                                           : pick({"1.0", "null", R"("\\")", R"("],\"")"});
    text += space();
  }
  return text + (is_object ? "}" : "]");
}

TEST_CASE("what is new in a document is laid out like its neighbours") {
  constexpr std::string_view kWanted = R"({"a":{"_id":"x","n":1},"b":[{"c":2},3]})";
  CHECK(spliced(R"({"a":{"_id":"x"}})", kWanted) == kWanted);
  CHECK(spliced(R"({"a": {"_id": "x"}})", kWanted) == R"({"a": {"_id": "x", "n": 1}, "b": [{"c": 2}, 3]})");
  CHECK(spliced("{\n   \"a\": { \"_id\": \"x\" },\n   \"b\": []\n}\n", kWanted) ==
        "{\n   \"a\": { \"_id\": \"x\", \"n\": 1 },\n   \"b\": [\n      {\n         \"c\": 2\n      },\n      3\n   "
        "]\n}\n");
}

TEST_CASE("what stays in a document keeps its bytes") {
  CHECK(spliced(R"({"l": [ {"_id":"a"},  {"_id" : "\u0062"}, {"_id":"c"} ], "n": -0 })",
                R"({"l":[{"_id":"b"}],"n":-0})") == R"({"l": [ {"_id" : "\u0062"} ], "n": -0 })");
}

TEST_CASE("a spliced document parses as the one that was wanted") {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string text = random_json(random, 3, true);
    const std::string wanted = random_json(random, 3, true);
    CAPTURE(text, wanted);
    REQUIRE(same(parsed(spliced(text, wanted)), parsed(wanted)));
    REQUIRE(spliced(text, text) == text);
  }
}

}  // namespace
}  // namespace gitkv::react
