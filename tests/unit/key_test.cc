#include <random>

#include "engine/record/canonical_json.h"
#include "engine/record/commits.h"
#include "tests/unit/testing.h"

namespace gitkv::testing {
namespace {

TEST_CASE("keys have the UUIDs and value commits that git computes") {
  const auto [text, uuid, commit] = GENERATE(table<const char*, const char*, const char*>({
      {R"("greeting")", "GR6qhh0hVQuSA8L1_CnMSHM3vQs", "7324fc245963282d3d7fcf2335d23fe1d1729058"},
      {R"("users/alice.json")", "42U-Crmn_KE-LbNK5b9WUjYwZfs", "869059f635ff41c902ba8e205795eacbaa70725c"},
      {R"("1")", "5WHWl6orRKS1cQho0GqdJdQYHRA", "d3a5f2cd9c68a8dd09b6e0d5cae445a9c3f40b2d"},
      {R"(1)", "IUyDjgZHJ5X87TU_TpYj4s4e0kM", "3d4da0ab213110cf223cd8965492db5096ff05cf"},
      {R"(true)", "6u_BlZMpiVJL2De-qOfqr-DljRA", "8c8f5463f00b457e6f6748350b77f96161c68f6e"},
      {R"(null)", "BFpLSMnA_MwR5X-xj-McuBbPeK0", "11806bab5540bf75afc646e2dc9b59d3fdcb78c2"},
      {R"("")", "ihsvQrw57vgZDkko42l5RlDpkIg", "5e87c3f7ed83330f6419255df2897cdfe0d087b5"},
      {R"([1,"a"])", "uo0KimQqbp6Q40NWLPjaesPkjw8", "c55b68d0bdd82db49b1752bd5e2c1a9c31a1c507"},
      {R"({"a":1,"b":[2.5,null]})", "vLZlboL0Bvvme64FE_GN--vQBE4", "39d76be2924c649396af08fc4245f3615206adc4"},
      {R"(1e+21)", "rL7ZzUgZzS6F5hAiCTAuIdPbuKU", "42641196a3a6728d0478f46c7e8ee45576b027bf"},
      {R"("naïve ☃")", "5tU34Eltnc_C3ZhPKek60vPNok0", "06160c33195b9529db23f0dd072ec66447357a50"},
      {R"("key-42")", "-baSb5osCTk2pWu3VtJR1HcBezo", "a86c4c1155d0f1efd6430990b4acb92a3f318ea3"},
  }));
  const Key parsed = Key::from_json(text);
  git::ObjectBuilder ids;
  CHECK(parsed.text() == text);
  CHECK(parsed.uuid().text() == uuid);
  CHECK(Uuid::parse(uuid) == parsed.uuid());
  CHECK(value_commit(ids, parsed.text(), Value::of("hello").blob).hex() == commit);
  CHECK(Key::parse(text) == parsed);
}

TEST_CASE("JSON takes its canonical form") {
  const auto [given, canonical] = GENERATE(table<const char*, const char*>({
      {" {\"b\" : 1,\r\n \"a\": [ ] } ", R"({"a":[],"b":1})"},
      {"[1.0, -0, 1E2, 0.10, 1e21, 1e20, 1e-6, 1e-7, -12.5e-9]",
       "[1,0,100,0.1,1e+21,100000000000000000000,0.000001,1e-7,-1.25e-8]"},
      {"[9007199254740992, 9223372036854775808, 1000000000000000000000000]",
       "[9007199254740992,9223372036854776000,1e+24]"},
      {R"("\u0041\/\u001f\u000c\u007f\u00e9")", "\"A/\\u001f\\f\x7f\xc3\xa9\""},
      // By UTF-16 code units, the surrogates of U+10000 come before U+E000.
      {R"({"\ue000":1,"\ud800\udc00":2,"\u00ff":3})", "{\"\xc3\xbf\":3,\"\xf0\x90\x80\x80\":2,\"\xee\x80\x80\":1}"},
  }));
  CHECK(canonical_json(given) == canonical);
  CHECK(canonical_json(canonical) == canonical);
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
