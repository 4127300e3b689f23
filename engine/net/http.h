#pragma once

#include <atomic>
#include <map>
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
  /// Without a `method`, it is a POST if it has a body, and otherwise a GET.
  std::optional<std::string_view> body;
  std::string method;
  /// These go to the URL's own scheme, host and port only, never along a redirect to another.
  std::optional<Login> login;
  std::optional<std::string> bearer_token;
  bool follows_redirects = true;
  /// If set, it counts the bytes of a 200 as they come, for other threads to see.
  std::atomic<uint64_t>* progress = nullptr;
  /// The request is given up when no byte moves for this long.
  Duration silence_max{};
};

struct Response {
  long status = 0;
  /// By their names in lower case.
  std::map<std::string, std::string, std::less<>> headers;
  /// For a status other than 200, up to 64 KiB of the body.
  std::string body;

  /// Empty if it is missing.
  [[nodiscard]] std::string_view header(std::string_view name) const;
  /// The date that a header holds.
  [[nodiscard]] std::optional<Time> time(std::string_view name) const;
  /// As "HTTP 404: Not here", with the start of the body if that is plain text.
  [[nodiscard]] std::string summary() const;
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
  /// As `send`, but the body of a 200 comes in the response too. Throws Fault::unreachable once it passes `bytes_max`.
  Response fetch(const Request& request, uint64_t bytes_max, const Patience& patience);

 private:
  struct Connections;

  std::string authorities_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connections>> idle_;
};

}  // namespace gitkv::net
