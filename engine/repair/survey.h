#pragma once

#include "engine/local/state.h"
#include "engine/repair/remains.h"

namespace gitkv::repair {

/// What the repository and this machine can still tell of a store. Taking one changes nothing.
struct Survey {
  Survey(local::State& state, git::Remote& remote, const Patience& patience);

  /// Those that start with the log's name.
  git::Refs refs;
  /// Its entries name only values that the repository has, or that are in `restored`.
  Remains remains;
  /// The newest that can be trusted, with the store's keys.
  std::optional<log::Head> head;
  std::optional<crypto::WrappedKeys> keys;
  /// The keys on their own branch, if it can be read.
  std::optional<crypto::WrappedKeys> branch_keys;
  /// No machine has seen a later revision.
  Revision bound;
  /// The values that the repository has lost, and this machine has.
  std::vector<Value> restored;
  /// The log is another store's than the one that this machine knows, so what this machine knows was left out.
  bool is_foreign = false;

 private:
  void read_log(const Patience& patience);
  void choose_keys(const Patience& patience);
  void check_as_reader(const Patience& patience);
  void add_own_knowledge(const Patience& patience);
  void check_values(const Patience& patience);
  void choose_head();
  void find_bound(const Patience& patience);

  local::State& state_;
  git::Remote& remote_;
  std::optional<log::Position> known_;
};

}  // namespace gitkv::repair
