#pragma once

#include "mount-tools/serve/feed.h"
#include "mount-tools/serve/records.h"

namespace gitkv::serve {

/// /watch: changes as server-sent events.
class Watchers {
 public:
  Watchers(Records& records, uint64_t count_max) : records_(records), feed_(records.store()), places_(count_max) {}

  Response start(const Request& request);
  [[nodiscard]] uint64_t count() const { return places_.used(); }

 private:
  Revision starting_point(const Request& request);

  Records& records_;
  Feed feed_;
  Budget places_;
};

}  // namespace gitkv::serve
