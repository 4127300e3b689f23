#include <limits>
#include <utility>

#include "engine/base/pipeline.h"
#include "engine/local/state.h"
#include "tests/unit/testing.h"

namespace gitkv::testing {
namespace {

using NumberSink = std::function<void(int)>;

/// Two processes' views of one state directory.
struct SharedState {
  TemporaryDirectory directory{std::filesystem::temp_directory_path()};
  local::State ours{directory.path(), 1 << 30};
  local::State theirs{directory.path(), 1 << 30};
};

Entry file_entry(std::string_view name, std::string_view value, uint64_t revision) {
  Entry entry = changed(std::nullopt, put(name, value), Time());
  entry.revision = {revision};
  return entry;
}

TEST_CASE("a run of quick queries sees each commit at once, and holds up no checkpoint after it") {
  SharedState state;
  const auto blob_of = [&](std::string_view name) {
    return Base::of(state.ours.index.published(key(name).uuid())).blob;
  };
  for (uint64_t revision = 1; revision <= 50; ++revision) {
    for (int query = 0; query < 100; ++query) blob_of("other");
    const Entry entry = file_entry("k", std::to_string(revision), revision);
    (revision % 2 == 0 ? state.ours : state.theirs).index.set_published(entry);
    REQUIRE(blob_of("k") == entry.value.blob);
    REQUIRE(state.ours.index.find(entry.key.uuid())->revision == entry.revision);
  }
  for (int query = 0; query < 100; ++query) blob_of("other");
  CHECK(Patience(std::chrono::seconds(30)).await([&] { return state.theirs.database.shrink(); }));
}

TEST_CASE("a transaction reads its own writes, and nothing of them outlasts its failure") {
  SharedState state;
  local::State& ours = state.ours;
  const Entry entry = file_entry("k", "v", 1);
  const auto is_known = [&] { return ours.index.find(entry.key.uuid()).has_value(); };
  const auto write_and_fail = [&] {
    CHECK((!ours.notes.get("note") && !is_known()));
    ours.notes.set("note", "text");
    ours.index.set_published(entry);
    CHECK((ours.notes.get("note") == "text" && is_known()));
    ours.index.set_queued(entry, 7);
    CHECK(ours.index.find(entry.key.uuid())->queued);
    CHECK(ours.index.confirm(entry, 7));
    CHECK(!ours.index.find(entry.key.uuid())->queued);
    ours.index.forget_log();
    CHECK(!is_known());
    ours.index.set_published(entry);
    CHECK(is_known());
    throw Error(Fault::io, "undone");
  };
  for (int round = 0; round < 2; ++round) CHECK(fails_with("undone", [&] { ours.database.transact(write_and_fail); }));
  CHECK((!ours.notes.get("note") && !is_known()));
}

TEST_CASE("a pipeline keeps the order, and passes on the first failure of either side") {
  const auto count_to = [](int end, bool fails) {
    return [=](const NumberSink& sink) {
      for (int number = 0; number < end; ++number) sink(number);
      if (fails) throw Error(Fault::io, "producer");
    };
  };
  for (const int end : {0, 1, 1000, 12'345}) {
    int next = 0;
    const auto expect_next = [&](int number) { REQUIRE(number == next++); };
    pipeline<int>(count_to(end, false), expect_next);
    CHECK(std::exchange(next, 0) == end);
    CHECK(fails_with("producer", [&] { pipeline<int>(count_to(end, true), expect_next); }));
    CHECK(next == end);
  }
  const auto refuse = [](int /*number*/) { throw Error(Fault::io, "consumer"); };
  for (const int end : {1, std::numeric_limits<int>::max()})
    CHECK(fails_with("consumer", [&] { pipeline<int>(count_to(end, true), refuse); }));
}

}  // namespace
}  // namespace gitkv::testing
