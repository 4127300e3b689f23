#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "engine/git/remote.h"
#include "engine/log/head.h"
#include "engine/record/change.h"

namespace gitkv::relay {

/// What the log's receipts say of every writer's writes. It is read once, and then follows the log.
class Ledger {
 public:
  /// Needs no request for the next revision, unless that is a checkpoint.
  void catch_up(git::Remote& remote, const log::Position& tip, const Patience& patience);
  void add(const log::Receipt& receipt);

  [[nodiscard]] bool is_done(const WriteId& write) const;
  [[nodiscard]] bool is_refused(const WriteId& write) const { return refused_.contains(write); }
  [[nodiscard]] std::optional<std::string> rejection(const WriteId& write) const;
  /// Whether the log may have had a receipt for `writer` after the revision `seen`, and dropped it.
  [[nodiscard]] bool may_have_forgotten(const std::string& writer, Revision seen) const;

 private:
  struct Progress {
    uint64_t sequence = 0;
    Revision revision;
  };

  std::optional<log::Position> reached_;
  Revision complete_after_;
  /// How large it was when it was last read whole.
  size_t fresh_size_ = 0;
  std::unordered_map<std::string, Progress> writers_;
  std::set<WriteId> refused_;
  std::map<WriteId, std::string> rejected_;
};

}  // namespace gitkv::relay
