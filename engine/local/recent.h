#pragma once

#include <array>
#include <functional>
#include <mutex>

#include "engine/local/database.h"

namespace gitkv::local {

/// The last few answers to one kind of query, good until the next commit. One file operation asks the same things many
/// times over, and each query outside a transaction costs two system calls.
///
/// A transaction has answers of its own. Whoever changes one in it must `forget` that.
template <typename Question, typename Answer>
class Recent {
 public:
  explicit Recent(Database& database) : database_(database) {}

  template <typename Ask>
  Answer get(const Question& question, const Ask& ask) {
    if (database_.is_in_transaction()) {
      std::optional<Slot>& slot = uncommitted_[place_of(question)];
      if (!answers(slot, question, database_.transaction_number()))
        slot = {database_.transaction_number(), question, ask()};
      return slot->answer;
    }
    const std::optional<uint64_t> version = database_.stable_version();
    if (!version) return ask();
    std::optional<Slot>& slot = committed_[place_of(question)];
    if (const std::scoped_lock lock(mutex_); answers(slot, question, *version)) return slot->answer;
    Answer answer = ask();
    const std::scoped_lock lock(mutex_);
    slot = {*version, question, answer};
    return answer;
  }

  /// Outside a transaction these do nothing, since the commit has outdated every answer.
  void forget(const Question& question) {
    if (database_.is_in_transaction()) uncommitted_[place_of(question)].reset();
  }
  void forget_all() {
    if (database_.is_in_transaction()) uncommitted_ = {};
  }

 private:
  struct Slot {
    uint64_t version;
    Question question;
    Answer answer;
  };
  static constexpr size_t kSlots = 61;

  static size_t place_of(const Question& question) { return std::hash<Question>()(question) % kSlots; }
  static bool answers(const std::optional<Slot>& slot, const Question& question, uint64_t version) {
    return slot && slot->version == version && slot->question == question;
  }

  Database& database_;
  std::mutex mutex_;
  std::array<std::optional<Slot>, kSlots> committed_;
  std::array<std::optional<Slot>, kSlots> uncommitted_;  ///< Guarded by the transaction.
};

}  // namespace gitkv::local
