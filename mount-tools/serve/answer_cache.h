#pragma once

#include <mutex>
#include <unordered_map>

#include "engine/store.h"
#include "mount-tools/serve/message.h"

namespace gitkv::serve {

/// Keeps small answers to plain reads for as long as nothing in the store changes. Threads may share it.
class AnswerCache {
 public:
  explicit AnswerCache(Store& store) : store_(store) {}

  /// The kept answer, or else the one that `make` gives.
  Response answer(const Request& request, const std::function<Response()>& make);

 private:
  std::optional<Response> find(const std::string& path, uint64_t version);
  void keep(const std::string& path, uint64_t version, const Response& response);
  void clear();

  Store& store_;
  std::mutex mutex_;
  uint64_t version_ = 0;
  size_t bytes_ = 0;
  std::unordered_map<std::string, Response> answers_;
};

}  // namespace gitkv::serve
