#include "fs/content.h"
#include "fs/locks.h"
#include "tests/unit/testing.h"

namespace gitkv::testing {
namespace {

TEST_CASE("a follower is given the lines that it lacks, once each") {
  CHECK(fs::added_lines("a\nb", "a\nbc\n") == "c\n");
  CHECK(fs::added_lines("a\nm\nm\n", "a\nn\nm\nn\nm\nlast") == "n\nn\nlast");
  CHECK_FALSE(fs::added_lines("a\nb\n", "b\na\n"));
}

TEST_CASE("range locks split, and go with their owner or handle") {
  using enum fs::RangeLock::Type;
  fs::Locks locks;
  const uint64_t record = 7;
  const auto range = [&](uint64_t owner, fs::RangeLock::Type type, uint64_t first, uint64_t last) {
    return fs::RangeLock{.record = record, .type = type, .first = first, .last = last, .owner = owner, .handle = owner};
  };
  locks.set(range(1, exclusive, 0, 99), false, {});
  locks.set(range(1, shared, 40, 59), false, {});
  CHECK_FALSE(locks.test(range(2, shared, 40, 59)));
  CHECK(locks.test(range(2, shared, 40, 60))->first == 60);
  CHECK(locks.test(range(2, shared, 39, 59))->last == 39);
  CHECK(error_of([&] { locks.set(range(2, exclusive, 50, 50), false, {}); }).fault() == Fault::would_block);
  GENERATE(true, false) ? locks.release_owner(record, 1) : locks.release_handle(1);
  CHECK_FALSE(locks.test(range(2, exclusive, 0, 99)));
}

}  // namespace
}  // namespace gitkv::testing
