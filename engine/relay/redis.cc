#include "engine/relay/redis.h"

#include <fmt/core.h>
#include <hiredis/hiredis.h>

#include <algorithm>

#include "engine/base/handle.h"
#include "engine/base/text.h"
#include "engine/net/url.h"
#include "engine/relay/socket.h"

namespace gitkv::relay {
namespace {

using namespace std::chrono_literals;

constexpr const char* kUrlVariable = "GITKV_REDIS_URL";

Error refusal(std::string_view words) {
  // An unknown command comes back with its arguments.
  words = words.substr(0, words.find(", with args"));
  const bool is_login = words.starts_with("NOAUTH") || words.starts_with("WRONGPASS") || words.starts_with("NOPERM") ||
                        words.starts_with("ERR AUTH");
  if (is_login) return {Fault::denied, fmt::format("Redis keeps us out: {}; check {}", one_line(words), kUrlVariable)};
  return {Fault::unreachable, "Redis failed: " + one_line(words)};
}

Reply convert(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_ERROR) throw refusal({reply.str, reply.len});
  Reply converted;
  if (reply.str != nullptr) converted.text.assign(reply.str, reply.len);
  if (reply.type == REDIS_REPLY_INTEGER) converted.text = std::to_string(reply.integer);
  for (size_t at = 0; at < reply.elements; ++at) converted.elements.push_back(convert(*reply.element[at]));
  return converted;
}

}  // namespace

bool RedisAddress::is_set() { return environment(kUrlVariable).has_value(); }

RedisAddress RedisAddress::from_environment() {
  const std::string text(trim(environment(kUrlVariable).value_or("")));
  const bool uses_tls = text.starts_with("rediss://");
  const std::optional<net::Url> url = uses_tls || text.starts_with("redis://") ? net::parse_url(text) : std::nullopt;
  const std::string database = url && url->path.size() > 1 ? url->path.substr(1) : "0";
  if (!url || url->has_query || !parse_integer<uint16_t>(database)) {
    throw Error(Fault::denied, fmt::format("{} is {}; set it to redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or "
                                           "rediss:// for TLS, with any special characters percent-encoded",
                                           kUrlVariable, text.empty() ? "not set" : "malformed"));
  }
  return {url->host, url->port.empty() ? "6379" : url->port, uses_tls, url->user, url->password, database};
}

/// Debian's hiredis has no TLS, so only its parser is used.
class Redis::Connection {
 public:
  Connection(const RedisAddress& address, const Patience& patience)
      : socket_(address.host, address.port, address.uses_tls, patience) {
    std::vector<Command> greeting;
    if (!address.password.empty() && address.user.empty()) greeting.push_back({"AUTH", address.password});
    if (!address.password.empty() && !address.user.empty())
      greeting.push_back({"AUTH", address.user, address.password});
    if (address.database != "0") greeting.push_back({"SELECT", address.database});
    call(greeting, patience);
  }

  Reply call(const std::vector<Command>& commands, const Patience& patience) {
    send(commands, patience);
    std::optional<Reply> last = Reply();
    for (size_t left = commands.size(); left > 0; --left) {
      if (!(last = receive(Socket::kSilenceMax, patience))) throw silence();
    }
    return std::move(*last);
  }

  void send(const std::vector<Command>& commands, const Patience& patience) {
    std::string request;
    for (const Command& command : commands) {
      request += fmt::format("*{}\r\n", command.size());
      for (const std::string_view word : command) request += fmt::format("${}\r\n{}\r\n", word.size(), word);
    }
    socket_.send(request, patience);
  }

  /// Nothing if the server is silent for `wait`.
  std::optional<Reply> receive(Duration wait, const Patience& patience) {
    while (true) {
      void* parsed = nullptr;
      if (redisReaderGetReply(reader_.get(), &parsed) != REDIS_OK)
        throw socket_.unreachable("it doesn't answer as Redis does; for TLS, use rediss://");
      if (const Handle<void, freeReplyObject> owner(parsed); owner) return convert(*static_cast<redisReply*>(parsed));
      const std::string bytes = socket_.receive(wait, patience);
      if (bytes.empty()) return std::nullopt;
      redisReaderFeed(reader_.get(), bytes.data(), bytes.size());
    }
  }

  [[nodiscard]] Error silence() const { return socket_.unreachable("it stopped answering"); }

 private:
  Socket socket_;
  Handle<redisReader, redisReaderFree> reader_{redisReaderCreate()};
};

Redis::Redis(RedisAddress address) : address_(std::move(address)) {}

Redis::~Redis() = default;

Reply Redis::call(const std::vector<Command>& commands, const Patience& patience) {
  for (bool is_old = connection_ != nullptr;; is_old = false) {
    try {
      if (!connection_) connection_ = std::make_unique<Connection>(address_, patience);
      return connection_->call(commands, patience);
    } catch (const Error& error) {
      connection_.reset();
      if (!is_old || error.fault() != Fault::unreachable) throw;
    }
  }
}

bool Subscription::await(Duration wait, const Patience& patience) {
  if (!redis_.connection_) {
    redis_.call({{"SUBSCRIBE", topic_}}, patience);
    last_heard_ = now();
    pinged_.reset();
    return true;
  }
  try {
    return listen(wait, patience);
  } catch (const Error& error) {
    redis_.connection_.reset();
    // A connection that was closed for being idle is no failure.
    if (error.fault() != Fault::unreachable || now() - last_heard_ < 1s) throw;
    return await(wait, patience);
  }
}

bool Subscription::listen(Duration wait, const Patience& patience) {
  Redis::Connection& connection = *redis_.connection_;
  bool has_news = false;
  for (; const std::optional<Reply> reply = connection.receive(wait, patience); wait = {}) {
    has_news |= !reply->elements.empty() && reply->elements.front().text == "message";
    last_heard_ = now();
    pinged_.reset();
  }
  if (pinged_ && now() - *pinged_ > Socket::kSilenceMax) throw connection.silence();
  if (!pinged_ && now() - last_heard_ > 1min) {
    connection.send({{"PING"}}, patience);
    pinged_ = now();
  }
  return has_news;
}

}  // namespace gitkv::relay
