#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/patience.h"
#include "engine/base/text.h"
#include "mount-tools/serve/budget.h"

// Requests and responses, in no HTTP library's terms.

namespace gitkv::serve {

enum class Code : unsigned {
  ok = 200,
  accepted = 202,
  no_content = 204,
  not_modified = 304,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  gone = 410,
  precondition_failed = 412,
  too_large = 413,
  unsupported_media_type = 415,
  internal_error = 500,
  bad_gateway = 502,
  unavailable = 503,
  gateway_timeout = 504,
  insufficient_storage = 507,
};

constexpr const char* kJsonType = "application/json";

/// Names are literals, and values never hold a line break.
using Headers = std::vector<std::pair<const char*, std::string>>;

/// Ends a request with a status of its own choosing. Any other exception gets the one that suits its Fault.
class Refusal : public std::runtime_error {
 public:
  Refusal(Code refusal_code, const std::string& message, Headers refusal_headers = {})
      : std::runtime_error(message), code(refusal_code), headers(std::move(refusal_headers)) {}

  Code code;
  Headers headers;
};

struct Request {
  Request(Budget& memory, Patience request_patience) : patience(std::move(request_patience)), memory_(memory) {}

  /// The values of several lines are joined with commas.
  [[nodiscard]] std::optional<std::string> header(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> parameter(std::string_view name) const;
  /// A parameter that is bare, `true` or `1`; or else missing, `false` or `0`.
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] bool only_reads() const { return method == "GET" || method == "HEAD"; }

  /// Waits until there is room to hold `bytes` for as long as the request and its answer last.
  void reserve(uint64_t bytes) const;

  std::string_view method;
  /// Decoded, as are the parameters.
  std::string path;
  std::multimap<std::string, std::string, std::less<>> parameters;
  std::vector<std::pair<std::string_view, std::string_view>> headers;
  std::string body;
  Instant arrived = now();
  /// Ends after --timeout, or with the server.
  Patience patience;

 private:
  mutable Budget::Share memory_;
};

struct Response {
  /// One line of JSON.
  static Response json(std::string text, Code code = Code::ok);

  void add(const Headers& more) { headers.insert(headers.end(), more.begin(), more.end()); }

  /// Gives the next piece of a body that has no set end. It returns soon, with an empty piece if need be, and with
  /// nothing after the last.
  using Stream = std::function<std::optional<std::string>()>;

  Code code = Code::ok;
  Headers headers;
  /// At most one of these three is set.
  Bytes body;
  Stream stream;
  /// For HEAD and 304: the size of the body that is left out.
  std::optional<uint64_t> size_left_out;
  /// By the server until the store changes, and by a client that revalidates it.
  bool may_be_kept = false;
};

/// The items of a header that is a list, trimmed.
std::vector<std::string_view> items_of(std::string_view list);

}  // namespace gitkv::serve
