#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/log/head.h"
#include "engine/record/change.h"

namespace gitkv::log {

/// The store as of the revision that a batch is applied to.
class State {
 public:
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  virtual ~State() = default;

  /// The key's last entry, which may say that it is deleted.
  virtual std::optional<Entry> find(const Uuid& uuid) = 0;
  /// The value that is `start`, if any, followed by `tail`.
  virtual Value concatenate(const std::optional<Value>& start, std::string_view tail) = 0;

  /// Null if the store has no password.
  virtual const crypto::WrappedKeys* keys() { return nullptr; }
  /// Whether whoever publishes has the password, and so can `encrypt`.
  virtual bool can_encrypt() { return false; }
  /// The change with ciphertext for its value. If it appends or grows, that is on to `current`, which it is then
  /// based on.
  virtual Change encrypt(const Change& change, const std::optional<Entry>& /*current*/) { return change; }
};

struct Transition {
  std::optional<Entry> before;
  Entry after;
};

/// What a batch comes to.
struct Applied {
  /// Every new version, in order. A key may have several.
  std::vector<Entry> entries;
  /// For each key that changed, the net effect.
  std::map<Uuid, Transition> transitions;
  /// One for each writer.
  std::vector<Receipt> receipts;
};

/// The one function that turns writes into a revision, whoever publishes them. It has no effect but its result.
///
/// A write whose conditions don't all hold is refused whole. Otherwise appends always land, the later value wins, a
/// write beats a delete, and each loser gets an entry of its own. A write with no writer gets no receipt.
///
/// Plaintext from a writer that didn't know its key to be encrypted is encrypted here, or else refused.
Applied apply(State& state, const std::vector<Write>& writes, Revision revision, Time time);

}  // namespace gitkv::log
