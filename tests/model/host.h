#pragma once

#include "tests/model/process.h"

namespace model {

/// `git-host`, serving the repository store.git, which must exist.
class Host {
 public:
  Host();

  [[nodiscard]] std::string url() const;
  [[nodiscard]] bool is_up() const { return process_.has_value(); }

  /// The names under refs/tags, sorted, a line each.
  [[nodiscard]] static std::string tags();

  /// Whether it has a blob with the file's bytes, reachable or not.
  [[nodiscard]] static bool has_blob(const Path& file);

  void go_down();
  /// Makes every other push fail: `fault` is "fail-push" or "lose-reply".
  void turn_flaky(const std::string& fault);
  /// Ends any outage or fault. The URL stays.
  void recover();

 private:
  std::optional<Process> process_;
  std::optional<Path> fault_;
};

}  // namespace model
