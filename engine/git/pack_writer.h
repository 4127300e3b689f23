#pragma once

#include <set>
#include <string>

#include "engine/git/object.h"

namespace gitkv::git {

/// Collects objects, each once, into a pack for a push.
///
/// libgit2's pack builder won't do here: it wants every object that a tree names, and ours name values that only the
/// repository holds.
class PackWriter final : public ObjectBuilder {
 public:
  PackWriter();

  /// The whole pack. Call it once.
  std::string finish();

 private:
  ObjectId add(ObjectType type, std::string_view content) override;

  std::string pack_;
  std::set<ObjectId> added_;
};

}  // namespace gitkv::git
