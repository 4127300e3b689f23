// Kills the daemon at random moments while writers are at work, and checks after each remount that nothing they were
// told was done is lost, repeated or torn.
//
// usage: crash-test http|local
//
// Over HTTP, a push outlives the daemon that sent it; in a local repository, it dies half done.
//
//   MODEL_SEED     1
//   MODEL_ROUNDS   how many times the writers are cut off

#include <iostream>
#include <thread>

#include "tests/model/host.h"
#include "tests/model/machine.h"
#include "tests/model/shared_log.h"
#include "tests/model/trial.h"
#include "tests/model/writer.h"

namespace model {
namespace {

constexpr int kWriters = 4;
constexpr uint64_t kRoundsPerFreshMachine = 10;

class CrashTest {
 public:
  CrashTest(Random& random, const std::string& store) : random_(random), store_(store), machine_("m", store) {
    for (int number = 0; number < kWriters; ++number)
      writers_.emplace_back("writer-" + std::to_string(number), machine_.keys(), random.split());
  }

  void run(uint64_t rounds) {
    for (uint64_t round = 1; round <= rounds; ++round) {
      note("round " + std::to_string(round));
      kill_under_load();
      if (random_.one_in(4)) kill_during_recovery();
      machine_.mount();
      check_survivors();
      if (round % kRoundsPerFreshMachine != 0 && round != rounds) continue;
      compare_fresh_machine("fresh-" + std::to_string(round));
      remove_shared_log();
    }
    machine_.unmount();
    uint64_t changes = 0;
    for (const Writer& writer : writers_) changes += writer.acknowledged_changes();
    std::cout << changes << " acknowledged changes survived " << rounds << " rounds\n";
  }

 private:
  void pause_up_to(std::chrono::microseconds longest) {
    std::this_thread::sleep_for(std::chrono::microseconds(random_.below(longest.count())));
  }

  void kill_under_load() {
    using namespace std::chrono_literals;
    std::atomic<bool> daemon_is_doomed = false;
    std::vector<std::jthread> threads;
    for (Writer& writer : writers_) threads.emplace_back([&] { writer.write_until_error(daemon_is_doomed); });
    // The long rounds give the publisher time to be caught at any point of a push.
    pause_up_to(random_.one_in(4) ? 1500ms : 200ms);
    daemon_is_doomed = true;
    machine_.kill();
  }

  void kill_during_recovery() {
    machine_.start();
    pause_up_to(std::chrono::milliseconds(80));
    machine_.kill();
  }

  void check_survivors() {
    const Path path = machine_.keys() / kSharedLog;
    const std::string log = exists(path) ? read_file(path) : "";
    size_t claimed_size = 0;
    for (Writer& writer : writers_) {
      writer.check_survivors(log);
      claimed_size += lines_by(writer.name(), log).size();
    }
    require_equal("the size of the shared log", std::to_string(claimed_size), std::to_string(log.size()));
  }

  void compare_fresh_machine(const std::string& name) {
    const Snapshot expected = take_snapshot(machine_.keys());
    machine_.sync();
    machine_.require_no_conflicts();
    require_tree(expected, machine_.keys());
    Machine fresh(name, store_);
    require_tree(expected, fresh.keys());
    fresh.unmount();
  }

  /// Or each round would be slower than the last.
  void remove_shared_log() {
    remove(machine_.keys() / kSharedLog);
    for (Writer& writer : writers_) writer.forget_shared_log();
  }

  Random& random_;
  std::string store_;
  Machine machine_;
  std::vector<Writer> writers_;
};

}  // namespace
}  // namespace model

int main(int count, char** arguments) {
  using namespace model;
  const std::string_view transport = count == 2 ? arguments[1] : "";
  if (transport != "http" && transport != "local") {
    std::cerr << "usage: crash-test http|local\n";
    return 2;
  }
  return run_trial([&](Random& random) {
    std::optional<Host> host;
    if (transport == "http") host.emplace();
    CrashTest(random, host ? host->url() : std::filesystem::absolute("store.git").string())
        .run(setting("MODEL_ROUNDS", 25));
  });
}
