#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/patience.h"
#include "engine/base/text.h"

namespace gitkv::net {

struct Login {
  std::string user;
  std::string password;

  bool operator==(const Login&) const = default;
};

struct Request {
  std::string url;
  std::vector<std::string> headers;
  /// With a body it is a POST, and otherwise a GET.
  std::optional<std::string_view> body;
  /// Goes to the URL's own host only, never along a redirect to another.
  std::optional<Login> login;
  /// The request is given up when no byte moves for this long.
  Duration silence_max{};
};

struct Response {
  long status = 0;
  /// For a status other than 200, the start of the body if that is plain text.
  std::string text;
  std::optional<Time> date;
};

/// Sends HTTP requests over connections that it keeps open. Safe for many threads.
class HttpClient {
 public:
  /// `authorities` is a file of trusted certificates, or empty for the system's.
  explicit HttpClient(std::string authorities);
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  /// The body of a 200 goes to `sink`, which may throw. Throws Fault::unreachable if no whole response came.
  Response send(const Request& request, const Sink& sink, const Patience& patience);

 private:
  struct Connections;

  std::string authorities_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connections>> idle_;
};

}  // namespace gitkv::net
