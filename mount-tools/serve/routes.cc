#include "mount-tools/serve/routes.h"

#include <fmt/format.h>

#include <algorithm>

namespace gitkv::serve {
namespace {

bool has_path(const Route& route, const Request& request) {
  if (!route.path.ends_with('/')) return request.path == route.path;
  // An empty name is more likely an unset variable than the empty key, which ?json-key can still name.
  return request.path.size() > route.path.size() && request.path.starts_with(route.path);
}

}  // namespace

void Route::check(const Request& request) const {
  for (const auto& [given, value] : request.parameters) {
    if (std::ranges::count(parameters, given) == 0) {
      throw Refusal(Code::bad_request,
                    fmt::format("there is no parameter \"{}\"; {} takes {}", one_line(given), name,
                                parameters.empty() ? "none" : fmt::format("{}", fmt::join(parameters, ", "))));
    }
    if (request.parameters.count(given) > 1) throw Refusal(Code::bad_request, "give ?" + given + " only once");
  }
  if (request.only_reads()) return;
  if (request.parameter("ttl") && request.parameter("expires"))
    throw Refusal(Code::bad_request, "give ?ttl or ?expires, not both");
  if (request.header("Content-Range")) throw Refusal(Code::bad_request, "a value is written whole, not in ranges");
  if (request.header("Content-Encoding").value_or("identity") != "identity")
    throw Refusal(Code::unsupported_media_type, "send the body without a Content-Encoding");
}

const Route* find_route(const std::vector<Route>& routes, const Request& request) {
  const std::string_view method = request.only_reads() ? "GET" : request.method;
  const auto found = std::ranges::find_if(
      routes, [&](const Route& route) { return route.method == method && has_path(route, request); });
  return found != routes.end() ? &*found : nullptr;
}

Refusal no_route(const std::vector<Route>& routes, const Request& request) {
  std::vector<std::string_view> methods;
  std::vector<std::string> all;
  for (const Route& route : routes) {
    if (has_path(route, request)) methods.push_back(route.method == "GET" ? "GET, HEAD" : route.method);
    all.push_back(route.name);
  }
  if (methods.empty()) return {Code::not_found, fmt::format("no such path; there are {}", fmt::join(all, ", "))};
  const std::string allowed = fmt::format("{}", fmt::join(methods, ", "));
  return {Code::method_not_allowed, "this path takes " + allowed, {{"Allow", allowed}}};
}

}  // namespace gitkv::serve
