#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "engine/git/object.h"

namespace gitkv::git {

/// Reads commits and trees, which anyone may have made, with libgit2. What is malformed holds nothing.
class ObjectParser {
 public:
  ObjectParser();
  ObjectParser(const ObjectParser&) = delete;
  ObjectParser& operator=(const ObjectParser&) = delete;
  ~ObjectParser();

  std::optional<ObjectId> tree_of(std::string_view commit);
  /// Nothing unless `name` is a file.
  std::optional<ObjectId> blob_in(std::string_view tree, const char* name);

 private:
  struct Library;
  std::unique_ptr<Library> library_;
};

}  // namespace gitkv::git
