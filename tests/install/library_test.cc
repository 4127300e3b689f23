// libgitkv, as a program that knows only its header sees it. library.bats runs this in an empty directory.

#include <gitkv/gitkv.h>

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <csignal>
#include <cstdlib>
#include <thread>

namespace {

using namespace std::chrono_literals;
using gitkv::Database;
using Cause = gitkv::Failure::Cause;
using Names = std::vector<std::string>;
using Transaction = Database::Transaction;

/// A new store, and the machines that use it.
struct Place {
  Place() { std::filesystem::create_directory(directory); }

  [[nodiscard]] Database on(const char* machine, gitkv::DatabaseOptions options = {.create = true}) const {
    options.state_directory = directory / machine;
    return Database(store.native(), options);
  }
  /// Whether a line of the shell, which has gitkv on a machine of its own, succeeds.
  [[nodiscard]] bool shell(const std::string& line) const {
    return std::system(("cd " + directory.native() + "; export GITKV_STORE=store.git GITKV_STATE_DIR=shell; " + line)
                           .c_str()) == 0;
  }

  static inline int count = 0;
  const std::filesystem::path directory = std::to_string(++count);
  const std::filesystem::path store = directory / "store.git";
};

std::optional<Cause> cause_of(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const gitkv::Failure& failure) {
    return failure.cause();
  }
}

TEST_CASE_METHOD(Place, "what one machine writes, another and the command read") {
  Database m = on("m");
  Database n = on("n");
  const std::string bytes("\0\xff\n", 3);
  m.put("a/bytes", bytes);
  m.put("a/empty", "");
  m.put("b", "soon gone", std::chrono::days(7));
  CHECK(n.get("a/bytes") == bytes);
  CHECK(n.get("a/empty") == "");
  CHECK(!n.get("c"));
  CHECK(shell("gitkv stat b --json | jq -e '.ttl == \"7d\"' && gitkv put --json-key 7 x && gitkv put c 41"));
  CHECK(n.keys() == Names{"a/bytes", "a/empty", "b", "c"});
  CHECK(n.keys("a/") == Names{"a/bytes", "a/empty"});
  CHECK(m.increment("c") == 42);
  CHECK(n.increment("d", -3) == -3);
  CHECK(n.remove("b"));
  CHECK(!m.remove("b"));
}

TEST_CASE_METHOD(Place, "a failure has its cause") {
  CHECK(cause_of([] { Database("ftp://example.invalid/x"); }) == Cause::invalid);
  CHECK(cause_of([&] { (void)on("m", {}).get("a"); }) == Cause::no_store);
  Database m = on("m");
  m.put("text", "words");
  CHECK(cause_of([&] { m.put("\xff", "x"); }) == Cause::invalid);
  CHECK(cause_of([&] { m.put("a", "x", std::chrono::days(-1)); }) == Cause::invalid);
  CHECK(cause_of([&] { m.increment("text"); }) == Cause::invalid);
  CHECK(cause_of([&] { m.transact([](Transaction& t) { t.put(std::string(5000, 'k'), ""); }); }) == Cause::invalid);
  CHECK(cause_of([&] { on("n", {.read_only = true}).put("a", "x"); }) == Cause::invalid);
  CHECK(on("n", {.timeout = std::chrono::milliseconds::max()}).get("text") == "words");

  REQUIRE(
      shell("printf '#!/bin/sh\\nwhile read -r _ new _; do git grep -q SECRET $new && exit 1; done; true' | install -D "
            "/dev/stdin store.git/hooks/pre-receive"));
  CHECK(cause_of([&] { m.put("a", "SECRET"); }) == Cause::rejected);

  std::signal(SIGCHLD, SIG_IGN);
  CHECK(cause_of([&] { (void)on("m"); }) == Cause::invalid);
  std::signal(SIGCHLD, SIG_DFL);
}

TEST_CASE_METHOD(Place, "offline it reads what it has, with a warning, and queues") {
  on("m").put("a", "1");
  int warnings = 0;
  Database m = on("m", {.timeout = 1s, .warn = [&](const std::string&) { ++warnings; }});
  std::filesystem::rename(store, directory / "away");
  CHECK(m.get("a") == "1");
  CHECK(warnings == 1);
  CHECK(cause_of([&] { (void)m.get("b"); }) == Cause::unreachable);
  CHECK(cause_of([&] { m.increment("a"); }) == Cause::unreachable);
  CHECK(cause_of([&] { m.put("b", "2"); }) == Cause::queued);
  std::filesystem::rename(directory / "away", store);
  on("m").sync();
  CHECK(on("n").get("b") == "2");
  CHECK(on("n").get("a") == "1");
}

TEST_CASE_METHOD(Place, "with max_age a read doesn't ask the repository again") {
  Database m = on("m");
  m.put("a", "1");
  Database n = on("n", {.max_age = 1h});
  CHECK(n.get("a") == "1");
  m.put("a", "2");
  CHECK(n.get("a") == "1");
  n.sync();
  CHECK(n.get("a") == "2");
}

TEST_CASE_METHOD(Place, "a sealed store takes the command's password, however it is spelled") {
  REQUIRE(shell("export GITKV_PASSWORD=caf\u00e9; gitkv init --encrypt && gitkv put a 1"));
  Database m = on("m", {.password = "cafe\u0301\r\n"});
  m.transact([](Transaction& t) { t.put("b", t.get("a").value() + "0"); });
  CHECK(m.keys() == Names{"a", "b"});
  CHECK(m.get("b") == "10");
  CHECK(cause_of([&] { (void)on("n", {}).get("a"); }) == Cause::password);
  CHECK(cause_of([&] { (void)on("n", {.password = "wrong"}).get("a"); }) == Cause::password);
}

TEST_CASE_METHOD(Place, "a transaction runs again if what it read has changed, and is one revision or none") {
  Database m = on("m");
  Database n = on("n");
  m.put("from", "old");
  const uint64_t before = m.sync();
  int runs = 0;
  m.transact([&](Transaction& t) {
    t.put("to", t.get("from").value() + t.get("suffix").value_or(""));
    t.remove("from");
    CHECK(!t.get("from"));
    if (++runs == 1) n.put("from", "new");
    if (runs == 2) n.put("suffix", "er");
  });
  CHECK(runs == 3);
  CHECK(n.get("to") == "newer");
  CHECK(n.keys() == Names{"suffix", "to"});
  const uint64_t after = m.sync();
  CHECK(after >= before + 3);

  const auto give_up = [](Transaction& t) {
    t.put("to", "never");
    throw std::logic_error("no");
  };
  CHECK_THROWS_AS(m.transact(give_up), std::logic_error);
  m.transact([](Transaction& t) { CHECK(t.get("to") == "newer"); });
  CHECK(m.sync() == after);
}

TEST_CASE_METHOD(Place, "a transaction that only reads sees one moment") {
  Database m = on("m");
  const auto set_both = [&](const char* value) {
    m.transact([&](Transaction& t) {
      t.put("a", value);
      t.put("b", value);
    });
  };
  set_both("1");
  std::string seen;
  m.transact([&](Transaction& t) {
    const bool is_first = seen.empty();
    seen = t.get("a").value();
    if (is_first) set_both("2");
    seen += t.get("b").value();
  });
  CHECK(seen == "22");

  m.transact([&](Transaction& t) {
    const std::string first = t.get("a").value();
    if (first == "2") set_both("3");
    if (t.get("b") != first) throw std::logic_error("they never differ");
  });
}

TEST_CASE_METHOD(Place, "threads and machines lose no step") {
  Database m = on("m", {.create = true, .timeout = 10min});
  Database n = on("n", {.timeout = 10min});
  std::vector<std::jthread> threads;
  for (Database* database : {&m, &m, &n, &n}) {
    threads.emplace_back([database] {
      for (int round = 0; round < 3; ++round) {
        database->increment("count");
        database->transact(
            [](Transaction& t) { t.put("count", std::to_string(std::stoi(t.get("count").value()) + 1)); });
      }
    });
  }
  threads.clear();
  CHECK(m.get("count") == "24");
}

TEST_CASE_METHOD(Place, "a watch gives its prefix's changes in order, until it is stopped") {
  Database m = on("m");
  const uint64_t start = m.sync();
  m.put("flags/a", "1");
  m.put("other", "1");
  std::stop_source stop;
  Names seen;
  const auto note = [&](const Database::Event& event) {
    CHECK(event.revision > start);
    seen.push_back((event.is_removal ? "-" : "+") + event.key);
    event.is_removal ? stop.request_stop() : m.remove(event.key);
  };
  on("n").watch("flags/", note, stop.get_token(), start);
  CHECK(seen == Names{"+flags/a", "-flags/a"});
}

}  // namespace
