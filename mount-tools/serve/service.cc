#include "mount-tools/serve/service.h"

#include "mount-tools/output.h"
#include "mount-tools/serve/failures.h"
#include "mount-tools/serve/objects.h"
#include "mount-tools/serve/values.h"
#include "mount-tools/serve/webhook.h"

namespace gitkv::serve {
namespace {

/// A JSON body is held several times over while it is read and answered.
constexpr uint64_t kObjectBytesMax = 16 << 20;

}  // namespace

Service::Service(Store& store, Options options) : options_(std::move(options)), records_(store, options_.max_age) {
  if (!options_.read_only) receiver_ = store.start_receiver({.report = tools::warn});
}

std::vector<Route> Service::make_routes() {
  using In = const Request&;
  using Name = std::string_view;
  const std::vector<std::string_view> reading{"timestamp", "json-key"};
  const std::vector<std::string_view> writing{"ttl", "expires", "encrypt", "no-wait", "json-key"};
  // clang-format off
  return {
      {"GET", "/object/", reading, [this](In request, Name name) { return get_object(records_, request, name); }},
      {"POST", "/object", writing, [this](In request, Name) { return post_object(records_, request); }, kObjectBytesMax},
      {"GET", "/kv/", reading, [this](In request, Name name) { return get_value(records_, request, name); }},
      {"PUT", "/kv/", writing, [this](In request, Name name) { return put_value(records_, request, name); },
       kValueBytesMax},
      {"DELETE", "/kv/", {"no-wait", "json-key"},
       [this](In request, Name name) { return delete_value(records_, request, name); }},
      {"GET", "/kv", {"prefix", "limit", "cursor", "timestamp"},
       [this](In request, Name) { return scan(records_, request); }},
      {"GET", "/watch", {"prefix", "since"}, [this](In request, Name) { return watchers_.start(request); }},
      {"POST", "/batch", {"wait"}, [this](In request, Name) { return post_batch(*receiver_, request); },
       relay::kBatchBytesMax},
      {"GET", "/metrics", {}, [this](In, Name) { return report_metrics(); }},
  };
  // clang-format on
}

uint64_t Service::admit(const Request& request) {
  options_.guard.check(request);
  if (Guard::is_preflight(request)) return 0;
  if (options_.read_only && !request.only_reads()) throw Refusal(Code::forbidden, "the server runs with --read-only");
  const Route* route = find_route(routes_, request);
  if (route == nullptr) throw no_route(routes_, request);
  route->check(request);
  return route->body_bytes_max;
}

Response Service::answer(const Request& request) {
  if (Guard::is_preflight(request)) return finish(request, Guard::allow_preflight());
  const Route& route = *find_route(routes_, request);
  const std::string_view name = std::string_view(request.path).substr(route.path.size());
  return finish(request, answers_.answer(request, [&] { return route.answer(request, name); }));
}

Response Service::explain(const Request& request, const std::exception& failure) {
  return finish(request, response_for(failure));
}

Response Service::report_metrics() {
  return metrics_.report(records_.store().status(), receiver_ ? receiver_->counts() : relay::Receiver::Counts(),
                         watchers_.count());
}

Response Service::finish(const Request& request, Response response) {
  response.headers.emplace_back("Cache-Control", response.may_be_kept ? "private, no-cache" : "no-store");
  options_.guard.protect(request, response);
  const Route* route = find_route(routes_, request);
  metrics_.count(route != nullptr ? std::string_view(route->name) : "other", response.code, now() - request.arrived);
  return response;
}

}  // namespace gitkv::serve
