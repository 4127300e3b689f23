#include "engine/git/delta.h"

#include <random>

#include "tests/unit/testing.h"

namespace gitkv::testing {
namespace {

using namespace std::string_literals;

std::string noise(size_t size, std::mt19937& random) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

TEST_CASE("a delta makes the target again, and grows with the change") {
  std::mt19937 random(5);
  for (int round = 0; round < 100; ++round) {
    const std::string base = round % 10 == 0 ? std::string(20'000, 'x') : noise(20'000 + random() % 50'000, random);
    std::string target = base;
    const size_t edits = 1 + random() % 6;
    for (size_t edit = 0; edit < edits; ++edit) {
      const size_t at = random() % 3 == 0 ? random() % 2 * target.size() : random() % target.size();
      target.replace(at, random() % 200, noise(random() % 200, random));
    }
    const std::optional<std::string> delta = git::make_delta(base, target);
    REQUIRE(delta);
    CHECK(delta->size() < edits * 300);
    CHECK(git::size_after_delta(*delta) == target.size());
    REQUIRE(git::apply_delta(base, *delta, target.size()) == target);
  }
}

TEST_CASE("a copy longer than one instruction can say is split") {
  const std::string base(17 << 20, 'x');
  const std::string target = base + "tail";
  CHECK(bool(git::apply_delta(base, git::make_delta(base, target).value(), target.size()) == target));
}

TEST_CASE("there is no delta between unrelated or tiny values") {
  std::mt19937 random(6);
  CHECK_FALSE(git::make_delta(noise(5000, random), noise(5000, random)));
  CHECK_FALSE(git::make_delta("", "new"));
  CHECK_FALSE(git::make_delta("old", ""));
}

TEST_CASE("a malformed delta makes nothing") {
  CHECK(git::apply_delta("abcd", "\4\3\x91\1\2\1x", 3) == "bcx");
  CHECK_FALSE(git::apply_delta("abcd", "\4\3\x91\1\2\1x", 2));
  for (const std::string& delta : {""s, "\4"s, "\5\2\x91\1\2"s, "\4\4\x91\1\4"s, "\4\1\x91\1\2"s, "\4\3\x91\1\2"s,
                                   "\4\2\x91\1"s, "\4\2\2x"s, "\4\0\0"s, std::string(20, '\xff')}) {
    CHECK_FALSE(git::apply_delta("abcd", delta, 100));
  }
}

}  // namespace
}  // namespace gitkv::testing
