#include "engine/log/apply.h"

#include <random>

#include "tests/unit/testing.h"

namespace gitkv::testing {
namespace {

/// A log in memory.
class MemoryLog final : public log::State {
 public:
  log::Applied apply(const std::vector<Write>& writes) {
    revision_ = revision_.next();
    log::Applied applied = log::apply(*this, writes, revision_, Time());
    for (const Entry& entry : applied.entries) entries_.insert_or_assign(entry.key.uuid(), entry);
    return applied;
  }
  log::Applied apply(Change change) { return apply({Write{{"w", 1}, {std::move(change)}}}); }

  std::optional<Entry> find(const Uuid& uuid) override {
    return entries_.contains(uuid) ? entries_.at(uuid) : std::optional<Entry>();
  }
  Value concatenate(const std::optional<Value>& start, std::string_view tail) override {
    return know((start ? texts_.at(start->blob) : "").append(tail));
  }

  Value know(const std::string& text) {
    texts_[Value::of(text).blob] = text;
    return Value::of(text);
  }
  Entry entry(std::string_view name) { return find(key(name).uuid()).value_or(Entry(key(name))); }

 private:
  Revision revision_;
  std::map<Uuid, Entry> entries_;
  std::map<ObjectId, std::string> texts_;
};

TEST_CASE("two machines change one key") {
  MemoryLog log;
  log.know("old");
  log.apply(put("k", "old"));

  SECTION("the later value wins, and the loser is kept") {
    CHECK(log.apply(put("k", "first", "old")).entries.size() == 1);
    const Entry loser = log.apply(put("k", "second", "old")).entries.at(1);
    CHECK(log.entry("k").value == Value::of("second"));
    CHECK(loser.kind == Kind::lost_write);
    CHECK(loser.value == Value::of("first"));
    CHECK(loser.key.contested() == key("k"));
  }
  SECTION("the same value is no conflict") {
    log.apply(put("k", "same", "old"));
    CHECK(log.apply(put("k", "same", "old")).entries.empty());
  }
  SECTION("a write beats a delete, whichever comes first") {
    std::vector<Change> changes{put("k", "new", "old"), removal("k", "old")};
    if (GENERATE(false, true)) std::swap(changes[0], changes[1]);
    log.apply(changes[0]);
    CHECK(log.apply(changes[1]).entries.back().kind == Kind::lost_delete);
    CHECK(log.entry("k").value == Value::of("new"));
  }
  SECTION("appends both land") {
    log.apply(append("k", "+m", "old"));
    CHECK(log.apply(append("k", "+n", "old")).entries.size() == 1);
    CHECK(log.entry("k").value == Value::of("old+m+n"));
    CHECK(log.entry("k").grown_since == Revision{1});
  }
  SECTION("an append doesn't bring a deleted value back") {
    log.apply(removal("k", "old"));
    log.apply(append("k", "+n", "old"));
    CHECK(log.entry("k").value == Value::of("+n"));
  }
  SECTION("a chmod and a write both land") {
    Change chmod(key("k"));
    chmod.base = put("k", "", "old").base;
    chmod.mode = 0600;
    log.apply(put("k", "new", "old"));
    CHECK(log.apply(chmod).entries.size() == 1);
    CHECK(log.entry("k").mode == 0600);
    CHECK(log.entry("k").value == Value::of("new"));
  }
}

TEST_CASE("a write whose condition fails is refused whole, and the receipt says so") {
  MemoryLog log;
  Change claim = put("lock", "mine");
  claim.condition = Condition::absent();
  const log::Applied applied = log.apply({{{"a", 4}, {claim}}, {{"b", 7}, {put("other", "x"), claim}}});
  CHECK(applied.entries.size() == 1);
  CHECK(applied.receipts == std::vector<log::Receipt>{{"a", 4, {1}, {}}, {"b", 7, {1}, {7}}});

  Change release = removal("lock", "mine");
  release.condition = Condition{Revision{GENERATE(1U, 2U)}};
  log.apply(release);
  CHECK(log.entry("lock").exists() == (release.condition->revision != Revision{1}));
}

Change random_change(std::mt19937& random, MemoryLog& one, MemoryLog& other) {
  const std::string text = std::to_string(random() % 100);
  one.know(text);
  other.know(text);
  Change change(key("k"), static_cast<Change::Action>(random() % 3));
  if (change.action == Change::Action::remove) return change;
  if (change.action == Change::Action::replace || random() % 3 == 0) change.value = Value::of(text);
  if (random() % 3 == 0) change.append = text;
  if (random() % 3 == 0) change.mode = random() % 0777;
  if (random() % 3 == 0) change.xattrs["user.a"] = random() % 2 == 0 ? text : std::optional<std::string>();
  return change;
}

TEST_CASE("merged changes have the effect that they would have one by one") {
  std::mt19937 random(1);
  MemoryLog stepwise;
  MemoryLog merged;
  for (int round = 0; round < 2000; ++round) {
    const bool exists = stepwise.entry("k").exists();
    Change all = random_change(random, stepwise, merged);
    // No writer changes the attributes of a key that it sees as absent.
    if (!exists && !all.writes_value()) continue;
    stepwise.apply(all);
    for (size_t more = random() % 4; more > 0; --more) {
      const Change next = random_change(random, stepwise, merged);
      stepwise.apply(next);
      all = merge(all, next);
    }
    merged.apply(all);
    const auto state = [](const Entry& entry) { return std::tuple(entry.kind, entry.value, entry.mode, entry.xattrs); };
    REQUIRE((state(stepwise.entry("k")) == state(merged.entry("k"))));
  }
}

}  // namespace
}  // namespace gitkv::testing
