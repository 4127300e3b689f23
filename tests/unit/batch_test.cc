#include "engine/publish/batch.h"

#include "engine/local/state.h"
#include "engine/publish/host.h"
#include "tests/unit/testing.h"

namespace gitkv::testing {
namespace {

using namespace std::chrono_literals;
using publish::take_batch;

/// Builds a queue, with each write `after` the one before.
struct Queue {
  Queue& then(Duration after, const std::vector<Change>& write) {
    time += after;
    ++sequence;
    for (const Change& change : write) {
      const auto id = static_cast<local::ChangeId>(rows.size() + 1);
      rows.push_back({id, {"w", sequence}, change, std::exchange(last[change.key.uuid()], id), time});
    }
    return *this;
  }

  std::vector<local::Queued> rows;
  std::map<Uuid, local::ChangeId> last;
  uint64_t sequence = 0;
  Time time;
};

std::vector<Change> changes_in(const publish::Batch& batch) {
  std::vector<Change> changes;
  for (const Write& write : batch.writes) changes.insert(changes.end(), write.changes.begin(), write.changes.end());
  return changes;
}

TEST_CASE("versions within a second merge, and others are all published") {
  Queue queue;
  queue.then(0s, {put("k", "1")}).then(600ms, {put("k", "2", "1")}).then(600ms, {put("k", "3", "2")});
  const publish::Batch batch = take_batch(queue.rows, {10}, std::nullopt);
  CHECK(batch.writes.size() == 3);
  CHECK((changes_in(batch) == std::vector{put("k", "2"), put("k", "3", "2")}));
}

TEST_CASE("neither end of a rename is folded away") {
  Change arrival = put("d", "old");
  arrival.renamed_from = key("s").uuid();
  const std::vector<Change> changes{arrival, removal("s", "old"), put("s", "new"), put("d", "newer", "old")};
  Queue queue;
  queue.then(0s, {changes[0], changes[1]}).then(0s, {changes[2]}).then(0s, {changes[3]});
  CHECK((changes_in(take_batch(queue.rows, {10}, std::nullopt)) == changes));
}

TEST_CASE("a write that is folded into an earlier change still starts the ttl again") {
  Change first = put("k", "1");
  first.ttl.emplace(std::chrono::days(7));
  first.expires.emplace(ExpiryDay{3});
  CHECK(changed(std::nullopt, merge(first, put("k", "2", "1")), Time()).expires == ExpiryDay{7});
}

TEST_CASE("a batch holds whole writes, and at least one") {
  Queue queue;
  queue.then(0s, {put("a", "1"), put("b", "1")}).then(0s, {put("c", "1"), put("d", "1")});
  CHECK(take_batch(queue.rows, {1}, std::nullopt).last_change == 2);
  CHECK(take_batch(queue.rows, {3}, std::nullopt).last_change == 2);
  CHECK(take_batch(queue.rows, {4}, std::nullopt).last_change == 4);
  CHECK(take_batch(queue.rows, {.changes = 4, .bytes = 3}, std::nullopt).last_change == 2);
}

TEST_CASE("a write lingers, and holds back those after it") {
  Queue queue;
  queue.then(0s, {put("a", "1")}).then(0s, {put("a~", "1")}).then(0s, {put("b", "1")});
  CHECK(take_batch(queue.rows, {10}, queue.time).writes.empty());
  CHECK(take_batch(queue.rows, {10}, queue.time + 1s).last_change == 1);
  CHECK(take_batch(queue.rows, {10}, queue.time + 3s).last_change == 3);
  CHECK(take_batch(queue.rows, {10}, queue.time - 1h).last_change == 3);
}

TEST_CASE("a batch never ends between an editor's rename and its new file") {
  Queue queue;
  const bool comes_first = GENERATE(true, false);
  if (!comes_first) queue.then(0s, {put("other", "1")});
  queue.then(0s, {removal("k", "old")}).then(100ms, {put("k", "new")});
  const publish::Batch batch = take_batch(queue.rows, {10}, queue.time + publish::kLinger - 1ms);
  REQUIRE(changes_in(batch).size() == 1);
  CHECK(changes_in(batch).front().value == Value::of(comes_first ? "new" : "1"));
}

TEST_CASE("batches settle just under a host's cap") {
  publish::BatchSizer sizer(1000);
  int refusals = 0;
  size_t sent = 0;
  for (int push = 0; push < 300; ++push) {
    if (sizer.size() > 20) {
      ++refusals;
      sizer.refused(sizer.size());
    } else {
      sent += sizer.size();
      sizer.accepted(sizer.size());
    }
  }
  CHECK(refusals < 20);
  CHECK(sent > 300 * 10);
}

TEST_CASE("pushes to github.com average six a minute, after a burst") {
  const TemporaryDirectory directory(std::filesystem::temp_directory_path());
  local::State state(directory.path(), 0);
  publish::Pacer pacer(state.notes, publish::HostLimits::of(Address::parse("gh:o/r")).push_interval);
  const Time start = from_unix_milliseconds(1'800'000'000'000);
  Time time = start;
  for (int push = 0; push < 66; ++push) {
    time += pacer.delay(time);
    pacer.count_push(time);
  }
  CHECK(time - start == 10min);
  CHECK(pacer.delay(time - 24h) <= 10s);
}

}  // namespace
}  // namespace gitkv::testing
