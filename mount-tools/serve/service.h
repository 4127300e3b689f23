#pragma once

#include "engine/relay/receiver.h"
#include "mount-tools/serve/answer_cache.h"
#include "mount-tools/serve/guard.h"
#include "mount-tools/serve/http_server.h"
#include "mount-tools/serve/metrics.h"
#include "mount-tools/serve/routes.h"
#include "mount-tools/serve/watch.h"

namespace gitkv::serve {

/// A store's HTTP interface, as docs/http.md describes it. The store's upkeep must be running.
class Service final : public Handler {
 public:
  struct Options {
    Guard guard;
    bool read_only = false;
    Duration max_age{};
    uint64_t watchers_max = 0;
  };

  Service(Store& store, Options options);

  uint64_t admit(const Request& request) override;
  Response answer(const Request& request) override;
  Response explain(const Request& request, const std::exception& failure) override;

 private:
  std::vector<Route> make_routes();
  Response report_metrics();
  Response finish(const Request& request, Response response);

  Options options_;
  Records records_;
  AnswerCache answers_{records_.store()};
  Watchers watchers_{records_, options_.watchers_max};
  /// Null if read only.
  std::unique_ptr<relay::Receiver> receiver_;
  Metrics metrics_;
  std::vector<Route> routes_ = make_routes();
};

}  // namespace gitkv::serve
