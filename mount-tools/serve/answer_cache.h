#pragma once

#include <mutex>
#include <unordered_map>

#include "mount-tools/serve/message.h"

namespace gitkv::serve {

/// Small answers that hold for as long as nothing in the store changes. Threads may share it.
class AnswerCache {
 public:
  /// `version` is the store's, read before the answer was looked for or made.
  std::optional<Response> find(const std::string& path, uint64_t version);
  void keep(const std::string& path, uint64_t version, const Response& response);

 private:
  void clear();

  std::mutex mutex_;
  uint64_t version_ = 0;
  size_t bytes_ = 0;
  std::unordered_map<std::string, Response> answers_;
};

}  // namespace gitkv::serve
