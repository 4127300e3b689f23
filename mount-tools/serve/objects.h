#pragma once

#include "mount-tools/serve/answer_cache.h"
#include "mount-tools/serve/records.h"

namespace gitkv::serve {

/// /object: keys and values in JSON.
class Objects {
 public:
  explicit Objects(Records& records) : records_(records) {}

  Response get(const Request& request, std::string_view name);
  Response post(const Request& request);

 private:
  Records& records_;
  AnswerCache answers_;
};

}  // namespace gitkv::serve
