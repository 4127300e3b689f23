#pragma once

#include <atomic>

#include "tests/model/random.h"
#include "tests/model/snapshot.h"

namespace model {

/// Changes the files of one directory, and appends to the shared log, until the mount fails. It remembers what was
/// acknowledged, and the one change that was not.
class Writer {
 public:
  /// Makes its directory under `keys`.
  Writer(std::string name, Path keys, Random random);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] uint64_t acknowledged_changes() const { return acknowledged_changes_; }

  /// Returns at the first error, which is a failure unless `daemon_is_doomed` is set by then. Doesn't throw.
  void write_until_error(const std::atomic<bool>& daemon_is_doomed);
  /// Throws unless the mount has all that was acknowledged, and the last change either whole or not at all.
  void check_survivors(const std::string& shared_log);
  void forget_shared_log();

 private:
  /// Contents by file name.
  using Files = std::map<std::string, std::string>;
  static constexpr const char* kLinesInSharedLog = "(its lines in the shared log)";

  void make_change();
  void put(const std::string& file, int flags, const std::string& bytes);
  void move(const std::string& from, const std::string& to);
  void erase(const std::string& file);
  void append_to_shared_log();
  void begin(const std::string& description) const;
  void acknowledge();
  static Snapshot describe(const Files& files);

  std::string name_;
  Path keys_;
  Path directory_;
  Random random_;
  Files acknowledged_;
  /// `acknowledged_` with the change that is under way.
  Files attempted_;
  uint64_t acknowledged_changes_ = 0;
  std::string early_error_;
};

}  // namespace model
