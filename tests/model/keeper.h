#pragma once

#include "tests/model/machine.h"
#include "tests/model/random.h"

namespace model {

/// Looks after the store from a machine with no mount, and runs the publishers that the relays lead to.
///
/// The repository must be ann/store in the directory of a GitHub double, `github`. $GITHUB_DOUBLE has that program, and
/// $GITKV_REDIS_URL a server.
class Keeper {
 public:
  /// Makes the store, and starts the publishers.
  Keeper(std::string store, Random& random, bool encrypts);

  /// Machines find the webhook in their environment, so they must be mounted after this.
  void start_publishers();
  void stop_publishers();
  /// The relay loses no write by it.
  void crash_publisher();

  /// Starts a job that changes no record, and goes on beside the machines' work. Each kind gets its turn. Returns its
  /// name.
  std::string begin_job();
  /// Waits for the job, if there is one. Or it kills it, and does it again.
  void finish_job();
  void finish_rotation() {
    if (github_) finish_job();
  }
  [[nodiscard]] bool is_packed() const { return is_packed_; }

  void purge(const Path& key);
  /// Sets $GITKV_PASSWORD to the new one, for the processes that start from now on.
  void change_password(bool rekeys);

 private:
  enum class Job : uint8_t { layout, relay, rotation, collection };

  [[nodiscard]] Arguments gitkv(const Arguments& arguments) const { return gitkv_on("keeper", store_, arguments); }
  /// Starts the double, which has the clock of today, as the host does.
  Arguments rotation();
  void start_redis_publisher();

  std::string store_;
  Random& random_;
  std::optional<Process> redis_publisher_;
  std::optional<Process> webhook_;
  std::optional<Process> github_;

  std::vector<Job> due_;
  Arguments command_;
  std::optional<Process> job_;
  bool is_packed_ = false;
  size_t strategy_ = 0;
  uint64_t passwords_ = 0;
};

}  // namespace model
