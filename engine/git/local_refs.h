#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/base/file.h"
#include "engine/git/remote.h"

namespace gitkv::git {

/// Moves many refs of a local repository by writing its `packed-refs` anew, which takes one flush where git takes one
/// for each ref. It takes the locks that git would. Use it within a push, whose end removes those of the refs.
class RefRewrite {
 public:
  RefRewrite(Path git_directory, std::span<const RefUpdate> updates);
  RefRewrite(const RefRewrite&) = delete;
  RefRewrite& operator=(const RefRewrite&) = delete;
  ~RefRewrite();

  /// Locks the refs, and checks where they are. Returns why they can't be moved, if they can't.
  std::optional<std::string> prepare();
  /// Moves them durably. If it is cut short any may have moved, but the last that isn't deleted only after all others.
  void commit();

 private:
  /// Returns false if another holds it.
  [[nodiscard]] bool lock(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> loose_text(const std::string& name) const;
  void replace(const std::string& name, std::string_view content) const;

  Path git_directory_;
  File directory_;
  std::span<const RefUpdate> updates_;
  const RefUpdate* last_moved_ = nullptr;
  bool holds_packed_lock_ = false;
  std::string packed_;
  /// Those whose own files hide what `packed-refs` says.
  std::vector<std::string> loose_;
};

}  // namespace gitkv::git
