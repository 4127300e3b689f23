#include "tests/model/host.h"

#include <fcntl.h>

#include "tests/model/trial.h"

namespace model {
namespace {

const Path kControl = "host";

}  // namespace

Host::Host() {
  create_directory(kControl);
  recover();
}

std::string Host::url() const {
  return "http://127.0.0.1:" + std::to_string(std::stoi(read_file(kControl / "port"))) + "/store.git";
}

std::string Host::tags() {
  return run({"git", "--git-dir", "store.git", "for-each-ref", "--format=%(refname:lstrip=2)", "refs/tags"});
}

bool Host::has_blob(const Path& file) {
  const std::string id = run({"git", "hash-object", file});
  return Process({"git", "--git-dir", "store.git", "cat-file", "-e", id.substr(0, id.find('\n'))}, "/dev/null")
             .wait() == 0;
}

void Host::go_down() {
  note("host: goes down");
  process_.reset();
}

void Host::turn_flaky(const std::string& fault) {
  note("host: " + fault);
  fault_ = kControl / fault;
  write_file(*fault_, O_TRUNC, "2\n");
}

void Host::recover() {
  if (fault_ || !is_up()) note("host: recovers");
  if (fault_) remove(*std::exchange(fault_, std::nullopt));
  if (is_up()) return;
  remove(kControl / "ready");
  process_.emplace(Arguments{"git-host", ".", kControl}, "/dev/null");
  process_->await([] { return exists(kControl / "ready"); });
}

}  // namespace model
