#pragma once

#include <string>

#include "engine/local/outbox.h"
#include "engine/local/state_directory.h"

namespace gitkv::local {

/// Edits that must outlive their process but may not be published yet: files that some writer still holds open.
class Drafts {
 public:
  Drafts(Database& database, ValueCache& cache, Outbox& outbox, std::string writer)
      : database_(database), cache_(cache), outbox_(outbox), writer_(std::move(writer)) {}

  /// Replaces this process's draft of that number.
  void keep(uint64_t number, const Edit& edit);
  void discard(uint64_t number);
  /// Queues the drafts of processes that have died, which closed their files for good.
  void recover(const StateDirectory& directory);
  /// Whether any process has a draft that it kept within these times.
  bool any_between(Time first, Time last);

 private:
  Database& database_;
  ValueCache& cache_;
  Outbox& outbox_;
  std::string writer_;
};

}  // namespace gitkv::local
