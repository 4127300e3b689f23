#include <numeric>
#include <random>
#include <utility>

#include "engine/base/process.h"
#include "engine/git/pack_writer.h"
#include "engine/log/merge.h"
#include "engine/log/revision_writer.h"
#include "tests/unit/testing.h"

namespace gitkv::testing {
namespace {

/// A real local repository, with a checkpoint every few revisions.
class Site {
 public:
  Site() { machine("founder")->create({}); }

  [[nodiscard]] std::unique_ptr<Store> machine(const std::string& name) const {
    return std::make_unique<Store>(address_,
                                   Store::Options{.state_root = directory_.path() / name, .checkpoint_revisions = 3});
  }

  std::string git(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"git", "--git-dir", address_.path});
    const Exit exit = run({.arguments = arguments}, {});
    INFO(exit.errors);
    REQUIRE(exit.status == 0);
    return std::string(trim(exit.output));
  }

 private:
  TemporaryDirectory directory_{std::filesystem::temp_directory_path()};
  Address address_ = Address::parse((directory_.path() / "store.git").native());
};

using Contents = std::map<std::string, std::string>;

Contents contents_of(Store& store) {
  store.refresh({});
  Contents contents;
  store.present().scan("", [&](const Record& record) { contents[*record.key.string()] = *store.read(record, {}); });
  return contents;
}

void publish_put(Store& store, const std::string& name, const std::string& value) {
  store.write({Edit::put(key(name), value)});
  store.publish({});
}

TEST_CASE("readers agree with the writer across checkpoints, however far behind they are") {
  const Site site;
  const std::unique_ptr<Store> writer = site.machine("writer");
  writer->refresh({});
  std::mt19937 random(2);
  Contents expected;
  std::vector<std::pair<std::string, std::string>> history;
  for (int round = 1; round <= 45; ++round) {
    const std::string name = "k" + std::to_string(random() % 8);
    if (random() % 4 == 0 && expected.erase(name) == 1) {
      writer->write({{Change(key(name), Change::Action::remove), std::nullopt}});
      writer->publish({});
      history.emplace_back(name, "");
    } else {
      history.emplace_back(name, expected[name] = "value " + std::to_string(round));
      publish_put(*writer, name, expected[name]);
    }
    for (const int period : {1, 4, 13}) {
      if (round % period == 0) REQUIRE(contents_of(*site.machine("every " + std::to_string(period))) == expected);
    }
  }

  // Every old value outlives the pruning of whatever no ref reaches.
  site.git({"gc", "--quiet", "--prune=now"});
  site.git({"fsck", "--strict"});
  CHECK(std::stoi(site.git({"rev-list", "--count", "gitkv"})) <= 4);
  const std::unique_ptr<Store> newcomer = site.machine("newcomer");
  CHECK(contents_of(*newcomer) == expected);
  CHECK(newcomer->status().records == expected.size());
  std::vector<std::pair<std::string, std::string>> replayed;
  const auto replay = [&](const std::vector<Entry>& entries) {
    for (const Entry& entry : entries)
      replayed.emplace_back(*entry.key.string(), entry.exists() ? *newcomer->read(entry, {}) : "");
  };
  newcomer->watch(Revision(), replay, {}, Patience([&] { return !replayed.empty(); }));
  CHECK(replayed == history);
}

TEST_CASE("a log that was rewound and written anew is noticed, with or without a checkpoint between") {
  const Site site;
  const std::string start = site.git({"rev-parse", "gitkv"});
  const std::unique_ptr<Store> witness = site.machine("witness");
  witness->refresh({});
  publish_put(*witness, "k", "lost");
  site.git({"update-ref", "refs/heads/gitkv", start});
  site.git({"update-ref", "-d", "refs/heads/" + key("k").uuid().text()});

  const std::unique_ptr<Store> other = site.machine("other");
  other->refresh({});
  const int revisions = GENERATE(0, 1, 2, 5);
  for (int round = 0; round < revisions; ++round) publish_put(*other, "other", std::to_string(round));
  CHECK(fails_with("rewound", [&] { witness->refresh({}); }));
  CHECK(witness->find(key("k").uuid()));
}

/// Answers every fetch with one pack.
class OnePack final : public git::Fetcher {
 public:
  explicit OnePack(git::Pack pack) : pack_(std::move(pack)) {}

  git::PackReader fetch(const git::Fetch& /*fetch*/, const Patience& /*patience*/) override {
    git::PackReader reader(std::filesystem::temp_directory_path());
    reader.append(pack_.bytes);
    reader.finish();
    return reader;
  }

 private:
  git::Pack pack_;
};

TEST_CASE("merging runs gives the very run that their entries would have made at once") {
  std::mt19937 random(4);
  git::PackWriter pack;
  std::vector<log::Run> runs;
  log::History whole;
  log::Erasure erasure{.keys = {key("k7").uuid()}};
  for (const uint32_t size : {2500, 0, 1200, 3}) {
    log::History part{.first = {runs.size() + 1}, .times = {Time()}};
    for (uint32_t ordinal = 0; ordinal < size; ++ordinal) {
      Entry& entry = part.entries.emplace_back(key("k" + std::to_string(random() % 1500)));
      entry.revision = part.first;
      entry.ordinal = ordinal;
      if (random() % 5 != 0) entry.kind = Kind::file, entry.value = {Value::of(entry.key.text()).blob, random() % 9000};
      if (random() % 50 == 0) erasure.versions[entry.place()] = entry.key.uuid();
    }
    runs.push_back(log::write_run(part, pack));
    whole.extend(std::move(part));
  }
  std::erase_if(whole.entries, [&](const Entry& entry) { return erasure.erases(entry); });
  OnePack fetcher(pack.finish());
  git::ObjectBuilder ids;
  CHECK(log::merge_runs(runs, erasure, ids, fetcher, {}) == log::write_run(whole, ids));
}

TEST_CASE("runs stay few, and a reader never fetches much more than it missed") {
  std::mt19937 random(3);
  std::vector<uint64_t> weights;
  uint64_t written = 0;
  uint64_t rewritten = 0;
  for (int checkpoint = 0; checkpoint < 4000; ++checkpoint) {
    written += weights.emplace_back(256 + random() % 3000);
    std::vector<uint64_t> merged;
    auto next = weights.begin();
    for (const size_t size : log::plan_merges(weights)) {
      const auto end = next + static_cast<ptrdiff_t>(size);
      merged.push_back(std::accumulate(std::exchange(next, end), end, uint64_t{0}));
      if (size == 1) continue;
      rewritten += merged.back();
      REQUIRE(merged.back() <= 3 * std::accumulate(end, weights.end(), uint64_t{0}));
    }
    weights = merged;
    REQUIRE(weights.size() <= 20);
  }
  CHECK(rewritten < 8 * written);
}

}  // namespace
}  // namespace gitkv::testing
