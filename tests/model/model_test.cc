// Makes random operations through two mounts of one store, with restarts, outages and passing days, and holds the
// results to those of a plain directory, and the store's history to what that directory held earlier. Meanwhile a
// keeper collects, purges, rotates, and changes the layout, the relay and the password.
//
// usage: model-test plain|encrypted
//
//   MODEL_SEED               1
//   MODEL_OPERATIONS         how many in all
//   MODEL_PHASE_OPERATIONS   how many, on average, between the points at which the machines sync

#include <fcntl.h>

#include <algorithm>
#include <iostream>
#include <thread>

#include "tests/model/actor.h"
#include "tests/model/history.h"
#include "tests/model/keeper.h"
#include "tests/model/shared_log.h"
#include "tests/model/snapshot.h"
#include "tests/model/trial.h"

namespace model {
namespace {

class ModelTest {
 public:
  ModelTest(Random& random, bool is_encrypted)
      : random_(random),
        is_encrypted_(is_encrypted),
        keeper_(host_.url(), random, is_encrypted),
        first_("m", host_, random, speller_, expiries_),
        second_("n", host_, random, speller_, expiries_) {
    create_directory(kModelRoot);
  }

  void run(uint64_t operations, uint64_t phase_operations) {
    for (uint64_t done = 0; done < operations;) {
      const uint64_t count = std::min(operations - done, 1 + random_.below(2 * phase_operations));
      note("phase of " + std::to_string(count) + " operations, after " + std::to_string(done));
      random_.one_in(3) ? work_together(count) : work_alone(count);
      done += count;
      ++tally_["phases"];
      if (random_.one_in(3)) purge();
      if (done == operations || random_.one_in(4)) pass_days();
      if (done == operations || random_.one_in(20)) compare_fresh_machine();
    }
    first_.machine().unmount();
    second_.machine().unmount();
    std::cout << operations << " operations agreed";
    for (const auto& [event, count] : tally_) std::cout << "; " << event << ": " << count;
    std::cout << "\n";
  }

 private:
  /// One machine may touch any key, while the other only keeps a file open.
  void work_alone(uint64_t count) {
    const bool first_works = random_.one_in(2);
    Actor& worker = first_works ? first_ : second_;
    Actor& idler = first_works ? second_ : first_;
    const Trouble trouble = plan_trouble(count, {&worker});
    idler.start_lingering();
    for (uint64_t step = 0; step < count; ++step) {
      if (step == trouble.step) begin(trouble);
      worker.step(kComponents);
      if (!random_.one_in(count + 1)) continue;
      restart(worker, kComponents);
      require_tree(take_snapshot(kModelRoot), worker.machine().keys());
    }
    worker.close_files();
    end_trouble();
    worker.machine().sync();
    idler.machine().sync();
    idler.finish_lingering();
    compare_machines();
  }

  /// Each machine has half of the keys, and both append to one more, so the outcome doesn't depend on who pushes first.
  void work_together(uint64_t count) {
    const auto middle = kComponents.begin() + std::ssize(kComponents) / 2;
    const std::vector<std::string> halves[] = {{kComponents.begin(), middle}, {middle, kComponents.end()}};
    if (random_.one_in(3)) remove_shared_log();
    // An append needs the old bytes, so the host may go only before the other machine has added any.
    Trouble trouble = plan_trouble(count, {&first_, &second_});
    if (trouble.is_outage) trouble.step = 0;
    std::map<std::string, std::string> appended;
    for (uint64_t step = 0; step < count; ++step) {
      if (step == trouble.step) begin(trouble);
      const size_t turn = random_.below(2);
      Actor& actor = turn == 0 ? first_ : second_;
      actor.step(halves[turn]);
      if (random_.one_in(8)) appended[actor.machine().name()] += append_to_shared_log(actor.machine());
      if (random_.one_in(count + 1)) restart(actor, halves[turn]);
    }
    first_.close_files();
    second_.close_files();
    end_trouble();
    for (Actor* actor : {&first_, &second_, &first_}) actor->machine().sync();
    if (!appended.empty()) adopt_shared_log(appended);
    compare_machines();
    ++tally_["phases with two writers"];
  }

  /// What the host or the keeper does from some step of a phase on.
  struct Trouble {
    uint64_t step = 0;
    bool is_outage = false;
    const char* fault = nullptr;
  };

  Trouble plan_trouble(uint64_t count, std::initializer_list<Actor*> workers) {
    Trouble trouble{random_.below(count), random_.one_in(4)};
    if (!trouble.is_outage && random_.one_in(4)) trouble.fault = random_.one_in(2) ? "fail-push" : "lose-reply";

    // Our host doesn't follow a renamed repository as GitHub does, so a rotation brings a short outage.
    if (trouble.fault == nullptr) {
      for (Actor* worker : workers) worker->machine().sync_all();
    }
    return trouble;
  }

  void begin(const Trouble& trouble) {
    if (trouble.is_outage) {
      host_.go_down();
      ++tally_["outages"];
    } else if (trouble.fault != nullptr) {
      host_.turn_flaky(trouble.fault);
      ++tally_["spells of failing pushes"];
    } else {
      ++tally_[keeper_.begin_job()];
    }
    if (random_.one_in(4)) keeper_.crash_publisher();
  }

  /// A flaky host stays so until the machines have synced, since they must get through it.
  void end_trouble() {
    keeper_.finish_job();
    if (!host_.is_up()) host_.recover();
  }

  void restart(Actor& actor, const std::vector<std::string>& scope) {
    keeper_.finish_job();  // An unmount would wait for a frozen store.
    actor.restart(scope);
    ++tally_["restarts"];
  }

  std::string append_to_shared_log(const Machine& machine) {
    keeper_.finish_rotation();  // The append needs the old bytes.
    const std::string line = machine.name() + " " + std::to_string(++tally_["shared appends"]);
    const Name name = speller_.path_name(kSharedLog, random_);
    note(machine.name() + ": append '" + line + "' to " + shown(name));
    write_file(machine.mount_point() / name.spelling, O_APPEND, line + "\n");
    return line + "\n";
  }

  /// So that the next appends race to create it.
  void remove_shared_log() {
    if (!remove(kModelRoot / kSharedLog)) return;
    expiries_.catch_up();
    note("m: unlink the shared log");
    remove(first_.machine().keys() / kSharedLog);
    first_.machine().sync();
    second_.machine().sync();
  }

  /// The machines' lines may interleave in any way. The model takes the one that came about.
  void adopt_shared_log(const std::map<std::string, std::string>& appended) {
    const Path modelled = kModelRoot / kSharedLog;
    const std::string before = exists(modelled) ? read_file(modelled) : "";
    const std::string after = read_file(first_.machine().keys() / kSharedLog);
    require_equal("the start of the shared log", before, after.substr(0, before.size()));
    size_t size = before.size();
    for (const auto& [writer, lines] : appended) {
      require_equal("the lines that " + writer + " appended", lines, lines_by(writer, after.substr(before.size())));
      size += lines.size();
    }
    require_equal("the size of the shared log", std::to_string(size), std::to_string(after.size()));
    write_file(modelled, O_TRUNC, after);
    expiries_.catch_up();
  }

  /// Here the model, both machines and the newest revision are one state.
  void compare_machines() {
    host_.recover();
    const Snapshot expected = take_snapshot(kModelRoot);
    for (Actor* actor : {&first_, &second_}) require_tree(expected, actor->machine().keys());
    first_.machine().require_no_conflicts();
    require_equal("the tags", expected_tags(), Host::tags());
    if (is_encrypted_) require_no_plaintext();
    speller_.note_published();
    history_.remember(first_.machine().revision());
    history_.check_some(any_machine(), random_, 1);
  }

  void require_no_plaintext() {
    constexpr size_t kTellingBytes = 8;
    for (const Path& key : model_records()) {
      const Path path = kModelRoot / key;
      if (!is_symlink(path) && file_size(path) >= kTellingBytes && Host::has_blob(path))
        throw std::runtime_error("the repository has the plaintext of '" + key.string() + "'");
    }
  }

  /// Removes or rewrites a record, and has all that it was before erased.
  void purge() {
    std::vector<Path> keys = model_records();
    if (keys.empty()) return;
    std::ranges::sort(keys);
    const Path key = random_.pick(keys);
    const bool stays = occupant_of(key) == Occupant::file && random_.one_in(2);
    Machine& machine = any_machine();
    note(machine.name() + (stays ? ": overwrite '" : ": unlink '") + key.string() + "'");
    const std::string value = "after purge " + std::to_string(++tally_["purges"]);
    for (const Path& root : {kModelRoot, machine.keys()}) {
      stays ? write_file(root / key, O_TRUNC, value) : void(remove(root / key));
    }
    if (stays) expiries_.note_write(key);
    expiries_.catch_up();
    machine.sync();
    keeper_.purge(key);
    for (const Path& name : history_.forget({key})) speller_.note_erased(name);
    for (Actor* actor : {&first_, &second_}) {
      actor->machine().sync();
      require_versions(actor->machine(), key, stays ? 1 : 0);
    }
    compare_machines();
  }

  Machine& any_machine() { return (random_.one_in(2) ? first_ : second_).machine(); }

  std::string expected_tags() {
    if (keeper_.is_packed()) return "";
    std::set<std::string> tags;
    for (const auto& [key, day] : expiries_.last_days())
      tags.insert(speller_.name_in(View::uuid, key).spelling.string() + "-" +
                  std::to_string(day.time_since_epoch().count()));
    std::string lines;
    for (const std::string& tag : tags) lines += tag + "\n";
    return lines;
  }

  /// Everything stops, and starts again on a later day. What has expired is collected before the work goes on, as it
  /// would otherwise be a matter of timing whether a key that is used again keeps its earlier versions.
  void pass_days() {
    for (Actor* actor : {&first_, &second_}) actor->machine().unmount();
    keeper_.stop_publishers();
    if (is_encrypted_) keeper_.change_password(++tally_["passwords"] % 2 == 1);
    host_.go_down();
    const Day from = calendar_.today();
    calendar_.turn_to(from + std::chrono::days(1 + random_.below(4)));
    host_.recover();
    const std::vector<Path> expired = expire_since(from);

    const bool is_left_to_mounts = random_.one_in(2);
    if (!is_left_to_mounts) any_machine().collect_garbage();
    keeper_.start_publishers();
    for (Actor* actor : {&first_, &second_}) actor->machine().mount();
    if (is_left_to_mounts) await_collection();
    for (const Path& key : history_.forget(expired)) speller_.note_erased(key);
    for (Actor* actor : {&first_, &second_}) {
      actor->machine().sync();
      for (const Path& key : expired) require_versions(actor->machine(), key, 0);
    }
    compare_machines();
    tally_["days"] += (calendar_.today() - from).count();
    tally_["expired records"] += expired.size();
  }

  /// Takes the model through the days since `from`, and returns the keys that expired. A read-only mount collects
  /// nothing, yet must show each record until its last day ends, and no longer.
  std::vector<Path> expire_since(Day from) {
    Machine reader("reader", host_.url(), true);
    reader.sync();
    std::vector<Path> expired;
    for (Day day = from + std::chrono::days(1); day <= calendar_.today(); day += std::chrono::days(1)) {
      const time_t midnight = std::chrono::system_clock::to_time_t(day);
      require_past_tree(take_snapshot(kModelRoot), reader, std::to_string(midnight - 1));
      std::ranges::copy(expiries_.remove_expired(day), std::back_inserter(expired));
      require_past_tree(take_snapshot(kModelRoot), reader, std::to_string(midnight));
    }
    require_tree(take_snapshot(kModelRoot), reader.keys());
    history_.check_some(reader, random_, 1);
    reader.unmount();
    return expired;
  }

  void await_collection() {
    using namespace std::chrono_literals;
    note("wait for the mounts to collect");
    const auto deadline = std::chrono::steady_clock::now() + 60s;
    while (Host::tags() != expected_tags() && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(50ms);
    require_equal("the tags that the mounts left", expected_tags(), Host::tags());
    // The versions are erased after the tags, and a mount doesn't tell when it has done that.
    any_machine().collect_garbage();
  }

  void compare_fresh_machine() {
    Machine fresh("fresh-" + std::to_string(++tally_["fresh machines"]), host_.url());
    require_tree(take_snapshot(kModelRoot), fresh.keys());
    history_.check_some(fresh, random_, 4);
    fresh.unmount();
  }

  Random& random_;
  const bool is_encrypted_;
  Calendar calendar_;
  Expiries expiries_{calendar_};
  History history_{expiries_};
  Host host_;
  Keeper keeper_;
  Speller speller_;
  Actor first_;
  Actor second_;
  std::map<std::string, uint64_t> tally_;
};

}  // namespace
}  // namespace model

int main(int count, char** arguments) {
  using namespace model;
  const std::string_view kind = count == 2 ? arguments[1] : "";
  if (kind != "plain" && kind != "encrypted") {
    std::cerr << "usage: model-test plain|encrypted\n";
    return 2;
  }
  return run_trial([&](Random& random) {
    ModelTest(random, kind == "encrypted")
        .run(setting("MODEL_OPERATIONS", 1500), setting("MODEL_PHASE_OPERATIONS", 125));
  });
}
