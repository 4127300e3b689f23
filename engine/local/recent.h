#pragma once

#include <array>
#include <functional>
#include <mutex>

#include "engine/local/database.h"

namespace gitkv::local {

/// The last few answers to one kind of query, good until the next commit. One file operation asks the same things many
/// times over, and each query outside a transaction costs two system calls.
template <typename Question, typename Answer>
class Recent {
 public:
  template <typename Ask>
  Answer get(Database& database, const Question& question, const Ask& ask) {
    const std::optional<uint64_t> version = database.stable_version();
    if (!version) return ask();
    std::optional<Slot>& slot = slots_[std::hash<Question>()(question) % slots_.size()];
    if (const std::scoped_lock lock(mutex_); slot && slot->version == *version && slot->question == question)
      return slot->answer;
    Answer answer = ask();
    const std::scoped_lock lock(mutex_);
    slot = {*version, question, answer};
    return answer;
  }

 private:
  struct Slot {
    uint64_t version;
    Question question;
    Answer answer;
  };

  std::mutex mutex_;
  std::array<std::optional<Slot>, 61> slots_;
};

}  // namespace gitkv::local
