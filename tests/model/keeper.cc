#include "tests/model/keeper.h"

#include <array>
#include <csignal>

#include "tests/model/trial.h"

namespace model {
namespace {

constexpr std::array kStrategies{"direct", "redis", "webhook"};

/// The first line that `process` writes to `file`.
std::string await_line(Process& process, const Path& file) {
  process.await([&] { return exists(file) && read_file(file).ends_with('\n'); });
  const std::string text = read_file(file);
  return text.substr(0, text.find('\n'));
}

}  // namespace

Keeper::Keeper(std::string store, Random& random, bool encrypts) : store_(std::move(store)), random_(random) {
  run(gitkv({"init"}));
  run(gitkv({"config", "resend_after", "1s"}));
  if (encrypts) change_password(false);
  start_publishers();
}

void Keeper::start_publishers() {
  note("keeper: start the publishers");
  start_redis_publisher();
  for (const char* variable : {"GITKV_SERVE_TOKEN", "GITKV_WEBHOOK_TOKEN"})
    setenv(variable, "a-token-for-the-tests", 1);
  webhook_.emplace(gitkv_on("webhook", store_, {"serve", "--listen", "127.0.0.1:0"}), "webhook.out");
  const std::string line = await_line(*webhook_, "webhook.out");
  setenv("GITKV_WEBHOOK_URL", line.substr(line.find("http")).c_str(), 1);
}

void Keeper::start_redis_publisher() {
  redis_publisher_.emplace(gitkv_on("publisher", store_, {"publisher"}), "/dev/null");
}

void Keeper::stop_publishers() {
  redis_publisher_.reset();
  webhook_.reset();
}

void Keeper::crash_publisher() {
  note("keeper: kill -9 the Redis publisher");
  require_equal("how the publisher ended", std::to_string(128 + SIGKILL),
                std::to_string(redis_publisher_->end_with(SIGKILL)));
  start_redis_publisher();
}

std::string Keeper::begin_job() {
  if (due_.empty()) due_ = {Job::layout, Job::relay, Job::relay, Job::rotation, Job::collection};
  const auto turn = due_.begin() + static_cast<ptrdiff_t>(random_.below(due_.size()));
  const Job job = *turn;
  due_.erase(turn);
  std::string name;
  switch (job) {
    case Job::layout:
      is_packed_ = !is_packed_;
      name = is_packed_ ? "packed" : "branches";
      command_ = gitkv({"config", "layout", name});
      break;
    case Job::relay:
      name = kStrategies.at(++strategy_ % kStrategies.size());
      command_ = gitkv({"config", "publish", name});
      break;
    case Job::rotation:
      name = "rotate";
      command_ = rotation();
      break;
    case Job::collection:
      name = "gc";
      command_ = gitkv({"gc"});
  }
  note("keeper: begin " + name);
  job_.emplace(command_, "/dev/null");
  return name;
}

Arguments Keeper::rotation() {
  remove(Path("github/urls"));
  github_.emplace(Arguments{"node", Path(std::getenv("GITHUB_DOUBLE")) / "main.js", "github"}, "/dev/null");
  const std::string urls = await_line(*github_, "github/urls");
  Arguments command = gitkv_on("keeper", "gh:ann/store", {"rotate", "--delete-old"});
  command.insert(command.begin(),
                 {"env", "GITKV_GITHUB_URL=" + urls.substr(0, urls.find(' ')), "GITKV_TOKEN=admin-token"});
  return command;
}

void Keeper::finish_job() {
  if (!job_) return;
  const bool kills = random_.one_in(3);
  note(kills ? "keeper: kill -9 the job, and do it again" : "keeper: wait for the job");
  const int code = kills ? job_->end_with(SIGKILL) : job_->wait();
  if (code == 128 + SIGKILL) {
    run(command_);
  } else {
    require_equal("the exit code of the keeper's job", "0", std::to_string(code));
  }
  job_.reset();
  github_.reset();
}

void Keeper::purge(const Path& key) {
  note("keeper: purge '" + key.string() + "'");
  run(gitkv({"purge", key}));
}

void Keeper::change_password(bool rekeys) {
  note(rekeys ? "keeper: passwd --rekey" : "keeper: passwd");
  const std::string password = "password " + std::to_string(++passwords_);
  Arguments command = gitkv(rekeys ? Arguments{"passwd", "--rekey"} : Arguments{"passwd"});
  command.insert(command.begin(), {"env", "GITKV_NEW_PASSWORD=" + password, "GITKV_PUBLISH=direct"});
  run(command);
  setenv("GITKV_PASSWORD", password.c_str(), 1);
}

}  // namespace model
