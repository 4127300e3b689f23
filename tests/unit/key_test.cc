#include <fcntl.h>

#include <random>

#include "engine/base/file.h"
#include "engine/record/canonical_json.h"
#include "engine/record/commits.h"
#include "engine/record/json_fields.h"
#include "tests/unit/testing.h"

namespace gitkv::testing {
namespace {

Json vectors() { return parse_json(File(Path(GITKV_VECTORS) / "keys.json", O_RDONLY).read_rest()); }

TEST_CASE("keys have the UUIDs and value commits that git computes") {
  const Json recorded = vectors();
  const Value value = Value::of(recorded.at("value").get<std::string>());
  for (const Json& record : recorded.at("records")) {
    const auto text = record.at("key").get<std::string>();
    const auto uuid = record.at("uuid").get<std::string>();
    const Key parsed = Key::from_json(text);
    git::ObjectBuilder ids;
    CHECK(parsed.text() == text);
    CHECK(parsed.uuid().text() == uuid);
    CHECK(Uuid::parse(uuid) == parsed.uuid());
    CHECK(value_commit(ids, parsed.text(), value.blob).hex() == record.at("commit").get<std::string>());
    CHECK(Key::parse(text) == parsed);
  }
}

TEST_CASE("JSON takes its canonical form") {
  const Json recorded = vectors();
  for (const Json& form : recorded.at("forms")) {
    const auto canonical = form.at("canonical").get<std::string>();
    CHECK(canonical_json(form.at("given").get<std::string>()) == canonical);
    CHECK(canonical_json(canonical) == canonical);
  }
}

TEST_CASE("any double's canonical form reads back as that double") {
  std::mt19937_64 random(8785);
  for (int round = 0; round < 5000; ++round) {
    const auto number = std::bit_cast<double>(random());
    if (!std::isfinite(number)) continue;
    std::array<char, 40> literal{};
    std::to_chars(literal.begin(), literal.end(), number, std::chars_format::scientific, 17);
    const std::string canonical = canonical_json(literal.data());
    REQUIRE(std::strtod(canonical.c_str(), nullptr) == number);
    REQUIRE(canonical_json(canonical) == canonical);
  }
}

TEST_CASE("JSON that would silently become another key is refused with the cause") {
  const auto [given, cause] = GENERATE(table<std::string, const char*>({
      {"9007199254740993", "would become 9007199254740992"},
      {"[-18446744073709551617]", "would become"},
      {"1e-999", "would become 0"},
      {"1e999", "overflow"},
      {R"({"a":1,"b":{"c":1,"\u0063":2}})", R"(duplicate member "c")"},
      {R"("\ud800")", "surrogate"},
      {std::string("1\0002", 3), "NUL"},
      {"1 2", "not valid JSON"},
      {std::string(129, '[') + std::string(129, ']'), "deeper than 128"},
  }));
  const std::string& text = given;
  CHECK(fails_with(cause, [&] { Key::from_json(text); }));
}

TEST_CASE("a key may be as long and as deep as the limits, and no more") {
  CHECK(key(std::string(4096, '"')).string()->size() == 4096);
  CHECK(Key::from_json(std::string(128, '[') + std::string(128, ']')).text().size() == 256);
  CHECK(error_of([] { key(std::string(4097, 'k')); }).fault() == Fault::name_too_long);
  CHECK(error_of([] { key("\xff"); }).fault() == Fault::bad_encoding);
}

TEST_CASE("directories and conflicts have keys that no record can have") {
  const Key tricky = key("a!1.2");
  for (const Key& each : {tricky, key("a/"), Key::directory("a"), Key::directory(""), tricky.conflict(7, 3)}) {
    CHECK(Key::parse(each.text()) == each);
  }
  CHECK(tricky.space() == Key::Space::record);
  CHECK(key("a/") != Key::directory("a"));
  CHECK(Key::from_json("1.5").conflict(7, 3).contested() == Key::from_json("1.5"));
  CHECK(fails_with("canonical", [] { Key::parse("1.0"); }));
  CHECK(fails_with("directory", [] { Key::parse(R"("../a"/)"); }));
}

TEST_CASE("only safe names make a path") {
  CHECK(is_path("a/.b/c..d"));
  for (const char* text : {"", "/a", "a/", "a//b", ".", "a/../b"}) CHECK_FALSE(is_path(text));
  CHECK_FALSE(is_path({"a\0b", 3}));
  CHECK_FALSE(is_path(std::string(256, 'n')));
}

}  // namespace
}  // namespace gitkv::testing
