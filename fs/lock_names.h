#pragma once

#include <memory>
#include <unordered_map>

#include "engine/record/uuid.h"

namespace gitkv::fs {

/// Says what the locks of an open file are on. That outlives the file's versions, and a temp file renamed over it. It
/// follows a rename, and ends with an unlink.
class LockNames {
 public:
  struct Name {
    uint64_t number = 0;
    Uuid record;
  };
  using Held = std::shared_ptr<Name>;

  Held open(const Uuid& record);
  void close(const Held& name);
  void unlink(const Uuid& record) { names_.erase(record); }
  void rename(const Uuid& from, const Uuid& to);

 private:
  uint64_t last_number_ = 0;
  /// For the records that are open.
  std::unordered_map<Uuid, Held> names_;
};

}  // namespace gitkv::fs
