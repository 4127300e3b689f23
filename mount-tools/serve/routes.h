#pragma once

#include "mount-tools/serve/message.h"

namespace gitkv::serve {

struct Route {
  /// GET stands for HEAD too.
  std::string_view method;
  /// One that ends in a slash is followed by a key.
  std::string_view path;
  /// The parameters that it takes.
  std::vector<std::string_view> parameters;
  /// Gets the key's name, if the path has one.
  std::function<Response(const Request&, std::string_view)> answer;
  uint64_t body_bytes_max = 0;
  /// As `GET /kv/KEY`.
  std::string name = std::string(method).append(" ").append(path).append(path.ends_with('/') ? "KEY" : "");

  /// Throws if the request has anything that the route would have to ignore, and so do something else than was meant.
  void check(const Request& request) const;
};

/// Null if there is none.
const Route* find_route(const std::vector<Route>& routes, const Request& request);
/// Why there is none.
Refusal no_route(const std::vector<Route>& routes, const Request& request);

}  // namespace gitkv::serve
