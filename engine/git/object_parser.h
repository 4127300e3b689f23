#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "engine/git/object.h"

namespace gitkv::git {

struct Commit {
  ObjectId tree;
  /// The first; zeros if it has none.
  ObjectId parent;
  int64_t unix_time = 0;
};

/// Reads commits and trees, which anyone may have made, with libgit2. What is malformed holds nothing.
class ObjectParser {
 public:
  ObjectParser();
  ObjectParser(const ObjectParser&) = delete;
  ObjectParser& operator=(const ObjectParser&) = delete;
  ~ObjectParser();

  std::optional<Commit> commit(std::string_view content);
  /// Nothing unless `name` is a file.
  std::optional<ObjectId> blob_in(std::string_view tree, const char* name);

 private:
  struct Library;
  std::unique_ptr<Library> library_;
};

}  // namespace gitkv::git
