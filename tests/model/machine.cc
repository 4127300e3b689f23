#include "tests/model/machine.h"

#include <csignal>
#include <fstream>

#include "tests/model/trial.h"

namespace model {
namespace {

constexpr int kStillQueued = 4;
/// Short enough to cut some pushes off, and to keep an outage from holding up the test.
constexpr const char* kBriefTimeout = "0.2";

}  // namespace

Arguments gitkv_on(const std::string& name, const std::string& store, const Arguments& arguments) {
  Arguments command{"env", "GITKV_STATE_DIR=" + std::filesystem::absolute("state-" + name).string(),
                    "GITKV_STORE=" + store, "gitkv"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

Machine::Machine(std::string name, std::string store, bool is_read_only)
    : name_(std::move(name)),
      store_(std::move(store)),
      is_read_only_(is_read_only),
      mount_point_(std::filesystem::absolute(name_)) {
  mount();
}

void Machine::start() {
  note(name_ + ": mount");
  Arguments arguments{"mount", "-f", "--timeout", kBriefTimeout, store_, mount_point_};
  if (is_read_only_) arguments.insert(arguments.end(), {"-o", "ro"});
  daemon_.emplace(gitkv(arguments), "/dev/null");
}

void Machine::mount() {
  start();
  daemon_->await([&] { return std::ifstream(mount_point_ / ".status").is_open(); });
}

void Machine::unmount() {
  note(name_ + ": unmount");
  run(gitkv({"unmount", mount_point_}));
  require_orderly_exit(daemon_->wait());
}

void Machine::unmount_offline() {
  note(name_ + ": unmount offline");
  run(gitkv({"unmount", "--timeout", kBriefTimeout, mount_point_}), kStillQueued);
  require_orderly_exit(daemon_->wait());
}

void Machine::terminate() {
  note(name_ + ": SIGTERM");
  require_orderly_exit(daemon_->end_with(SIGTERM));
}

void Machine::kill() {
  note(name_ + ": kill -9");
  require_equal("how the daemon ended", std::to_string(128 + SIGKILL), std::to_string(daemon_->end_with(SIGKILL)));
}

void Machine::sync() {
  note(name_ + ": sync");
  run(gitkv({"-s", mount_point_, "sync"}));
}

void Machine::sync_all() {
  note(name_ + ": sync --all");
  run(gitkv({"-s", mount_point_, "sync", "--all"}));
}

void Machine::require_no_conflicts() {
  require_equal("conflicts on " + name_, "", run(gitkv({"-s", mount_point_, "conflicts"})));
}

void Machine::collect_garbage() {
  note(name_ + ": gc");
  run(gitkv({"gc"}));
}

uint64_t Machine::revision() const { return std::stoull(run({"jq", ".revision", mount_point_ / ".status"})); }

void Machine::require_orderly_exit(int code) const {
  if (code != kStillQueued) require_equal("the exit code of " + name_ + "'s daemon", "0", std::to_string(code));
}

}  // namespace model
