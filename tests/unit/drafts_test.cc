#include <fcntl.h>

#include "engine/local/state.h"
#include "tests/unit/testing.h"

namespace gitkv::testing {
namespace {

/// A process with drafts, and what `kill -9` would leave of it at any moment.
class DraftingProcess {
 public:
  local::State& state() { return state_; }

  uint64_t hold(std::string_view name, std::string_view value, uint64_t number = 0) {
    return state_.drafts.hold(number, Edit::put(key(name), value));
  }
  void save(std::string_view name, std::string_view value) { state_.drafts.release(hold(name, value)); }

  /// A copy of its state directory, taken after `work`, during which no draft can reach the outbox.
  Path remains(const std::function<void()>& work = [] {}) {
    Path copy = root_.path() / std::to_string(++copies_);
    state_.database.transact([&] {
      work();
      std::filesystem::copy(state_.directory.path(), copy, std::filesystem::copy_options::recursive);
    });
    return copy;
  }
  [[nodiscard]] Path journal_in(const Path& remains) const { return remains / "drafts" / state_.writer; }

 private:
  TemporaryDirectory root_{std::filesystem::temp_directory_path()};
  local::State state_{root_.path() / "state", 1 << 20};
  int copies_ = 0;
};

/// The outbox once the next process has started there, as "a=1 b=2 ".
std::string recovered_from(const Path& remains) {
  local::State next(remains, 1 << 20);
  next.drafts.recover();
  std::string queue;
  for (const local::Queued& queued : next.outbox.peek(100))
    queue += *queued.change.key.string() + "=" + next.cache.get(*queued.change.value).value() + " ";
  return queue;
}

TEST_CASE("closed files are recovered in order, each as it was last") {
  DraftingProcess process;
  const Path remains = process.remains([&] {
    const uint64_t open = process.hold("open", "early");
    process.save("a", "1");
    process.save("b", "2");
    process.state().drafts.release(process.hold("a", "3", process.hold("a", "half")));
    process.hold("open", "late", open);
  });
  CHECK(recovered_from(remains) == "a=1 b=2 a=3 open=late ");
  CHECK(!exists(process.journal_in(remains)));
  CHECK(recovered_from(remains) == "a=1 b=2 a=3 open=late ");
}

TEST_CASE("drafts that have reached the outbox aren't recovered, but one that they overtook is") {
  DraftingProcess process;
  process.hold("open", "0");
  process.save("a", "1");
  process.state().drafts.queue();
  process.state().outbox.add({Edit::put(key("a"), "2")});
  CHECK(recovered_from(process.remains([&] { process.save("b", "3"); })) == "a=1 a=2 open=0 b=3 ");
}

TEST_CASE("a draft that was given up isn't recovered, in any of its versions") {
  DraftingProcess process;
  const uint64_t doomed = process.hold("doomed", "1");
  process.hold("open", "2");
  process.state().drafts.tidy();
  process.state().drafts.discard(process.hold("doomed", "3", doomed));
  CHECK(recovered_from(process.remains()) == "open=2 ");
}

TEST_CASE("a journal that has been rewritten or emptied is recovered just the same") {
  DraftingProcess process;
  local::Drafts& drafts = process.state().drafts;
  const uint64_t open = process.hold("open", "secret");
  process.save("a", "1");
  process.hold("open", "2", open);
  drafts.tidy();
  CHECK(!contains(File(process.journal_in(process.remains()), O_RDONLY).read_rest(), "secret"));
  CHECK(recovered_from(process.remains()) == "a=1 open=2 ");
  process.save("b", "3");
  drafts.queue();
  CHECK(recovered_from(process.remains()) == "a=1 b=3 open=2 ");
  drafts.release(open);
  drafts.tidy();
  CHECK(file_size(process.journal_in(process.remains())) == 0);
  CHECK(recovered_from(process.remains([&] { process.save("c", "4"); })) == "a=1 b=3 open=2 c=4 ");
}

TEST_CASE("a torn or damaged edit ends the journal, and the version before it counts") {
  DraftingProcess process;
  const uint64_t open = process.hold("open", "whole");
  const uint64_t start = file_size(process.journal_in(process.remains()));
  process.hold("open", "torn", open);
  const uint64_t end = file_size(process.journal_in(process.remains()));
  process.hold("later", "x");
  for (const uint64_t at : {start, start + 9, (start + end) / 2, end - 1}) {
    const Path torn = process.remains();
    resize_file(process.journal_in(torn), at);
    CHECK(recovered_from(torn) == "open=whole ");
    const Path damaged = process.remains();
    const File journal(process.journal_in(damaged), O_RDWR);
    journal.write_at(at, std::string(1, static_cast<char>(journal.read_at(at, 1).front() ^ 1)));
    CHECK(recovered_from(damaged) == "open=whole ");
  }
}

TEST_CASE("a journal is left alone while its process lives") {
  DraftingProcess process;
  process.hold("open", "1");
  const Path& directory = process.state().directory.path();
  {
    const FileLock presence = process.state().directory.announce(process.state().writer);
    CHECK(recovered_from(directory).empty());
  }
  CHECK(recovered_from(directory) == "open=1 ");
}

}  // namespace
}  // namespace gitkv::testing
