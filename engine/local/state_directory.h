#pragma once

#include <string>

#include <vector>
#include "engine/base/file.h"
#include "engine/git/address.h"

namespace gitkv::local {

/// Where this machine keeps what it knows of one store, and who is using it.
class StateDirectory {
 public:
  /// The store's directory under `root`. It need not exist.
  static Path path_for(const Path& root, const Address& address);

  /// Makes it if need be, private to the user.
  explicit StateDirectory(Path path);

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] Path database() const { return path_ / "state.db"; }
  [[nodiscard]] Path large_values() const { return path_ / "values"; }
  /// Held by whichever process is pushing.
  [[nodiscard]] Path publisher_lock() const { return path_ / "publisher"; }

  /// Where a long-running process keeps its drafts, and those that have such a file.
  [[nodiscard]] Path journal(const std::string& writer) const { return path_ / "drafts" / writer; }
  [[nodiscard]] std::vector<std::string> journal_writers() const;

  /// Says that the long-running process `writer` is here, for as long as the lock lives.
  [[nodiscard]] FileLock announce(const std::string& writer) const;
  [[nodiscard]] bool is_present(const std::string& writer) const;
  [[nodiscard]] bool is_anyone_present() const;

  /// Removes the fetched packs that killed processes left behind.
  void sweep() const;

 private:
  [[nodiscard]] Path presence() const { return path_ / "present"; }

  Path path_;
};

}  // namespace gitkv::local
