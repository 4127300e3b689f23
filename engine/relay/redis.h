#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/patience.h"

namespace gitkv::relay {

/// Where Redis is. It holds a password, so it comes from the environment alone, and is never shown.
struct RedisAddress {
  static bool is_set();
  /// From $GITKV_REDIS_URL. Throws Fault::denied if that is unset or malformed.
  static RedisAddress from_environment();

  std::string host;
  std::string port;
  bool uses_tls = false;
  std::string user;
  std::string password;
  std::string database;
};

/// A string, a number as its digits, or a list.
struct Reply {
  std::string text;
  std::vector<Reply> elements;
};

/// A client that connects when it must. It is for one thread.
class Redis {
 public:
  using Command = std::vector<std::string_view>;

  explicit Redis(RedisAddress address);
  Redis(const Redis&) = delete;
  Redis& operator=(const Redis&) = delete;
  ~Redis();

  /// Sends them together, and returns the last reply. They must bear repeating: servers close idle connections, so on
  /// an old one a failure is followed by another attempt.
  Reply call(const std::vector<Command>& commands, const Patience& patience);

 private:
  friend class Subscription;
  class Connection;

  RedisAddress address_;
  std::unique_ptr<Connection> connection_;
};

/// Listens to a topic. While nothing comes, it costs one command a minute. It is for one thread.
class Subscription {
 public:
  Subscription(RedisAddress address, std::string topic) : redis_(std::move(address)), topic_(std::move(topic)) {}

  /// Returns whether there may be news: messages came within `wait`, or it has just connected and so may have missed
  /// some. After a failure, the next call connects again.
  bool await(Duration wait, const Patience& patience);

 private:
  bool listen(Duration wait, const Patience& patience);

  Redis redis_;
  std::string topic_;
  Instant last_heard_;
  std::optional<Instant> pinged_;
};

}  // namespace gitkv::relay
