#include <fmt/core.h>

#include "engine/base/error.h"
#include "engine/git/credentials.h"
#include "engine/git/transport.h"
#include "engine/net/rate_limit.h"

namespace gitkv::git {
namespace {

class HttpTransport final : public Transport {
 public:
  explicit HttpTransport(const Address& address) : url_(address.text), access_(address) {}

  void upload_pack(std::string_view request, const PacketSink& answer, const Patience& patience) override {
    post("git-upload-pack", request, kReadSilenceMax, answer, patience);
  }

  std::optional<std::string> push(std::span<const RefUpdate> updates, const Pack& pack,
                                  const Patience& patience) override {
    const ReceivePack receive_pack = [&](std::string_view request, const PacketSink& answer) {
      post("git-receive-pack", request, kPushSilenceMax, answer, patience);
    };
    return push_through(receive_pack, updates, pack.bytes);
  }

  std::string push_capabilities(const Patience& patience) override {
    return read_capabilities([&](const Sink& sink) {
      send({.url = url_ + "/info/refs?service=git-receive-pack", .silence_max = kReadSilenceMax}, sink, patience);
    });
  }

  std::optional<HostTime> clock(const Patience& /*patience*/) override {
    const std::scoped_lock lock(mutex_);
    return last_date_ ? HostTime::from(last_date_->first, last_date_->second) : std::optional<HostTime>();
  }

  HttpAccess* http() override { return &access_; }

 private:
  void post(const std::string& service, std::string_view body, Duration silence_max, const PacketSink& answer,
            const Patience& patience) {
    net::Request request{.url = url_ + "/" + service, .body = body, .silence_max = silence_max};
    request.headers = {"Content-Type: application/x-" + service + "-request",
                       "Accept: application/x-" + service + "-result"};
    if (service == "git-upload-pack") request.headers.emplace_back("Git-Protocol: version=2");
    PacketParser parser(answer);
    send(
        request, [&](std::string_view bytes) { parser.feed(bytes); }, patience);
  }

  void send(net::Request request, const Sink& sink, const Patience& patience) {
    constexpr int kAttemptsMax = 3;  // Anonymous or stale, then the helper's login, then one that it has renewed.
    if (const std::scoped_lock lock(mutex_); pauses_.contains(request.url) && now() < pauses_.at(request.url).first) {
      throw net::RateLimited(pauses_.at(request.url).second);
    }
    for (int attempt = 1;; ++attempt) {
      request.login = access_.credentials.current();
      const net::Response response = access_.client.send(request, sink, patience);
      take_note(request, response);
      if (response.status == 200) return access_.credentials.confirm(patience);
      if (response.status != 401 || attempt == kAttemptsMax || !access_.credentials.replace(request.login, patience)) {
        throw failure(response, request.login.has_value());
      }
    }
  }

  /// Of the host's time, and of a pause that it asks for, which is thrown.
  void take_note(const net::Request& request, const net::Response& response) {
    const std::scoped_lock lock(mutex_);
    if (const std::optional<Time> date = response.time("date")) last_date_.emplace(*date, now());
    try {
      net::check_rate_limit(response, url_);
    } catch (const net::RateLimited& limited) {
      pauses_.insert_or_assign(request.url, std::pair(now() + limited.pause(), limited));
      throw;
    }
  }

  [[nodiscard]] Error failure(const net::Response& response, bool logged_in) const {
    const std::string status = "(" + response.summary() + ")";
    switch (response.status) {
      case 401:
        return {Fault::denied, fmt::format("{} {} {}; {}", url_, logged_in ? "refused the token" : "wants a token",
                                           status, access_.credentials.remedy())};
      case 403:
        return {Fault::denied, fmt::format("{} denies access {}; {}", url_, status, access_.credentials.remedy())};
      case 404:
      case 405:
      case 410:
        return {Fault::no_store, fmt::format("there is no Git repository at {} {}; check the URL, and if it is "
                                             "private, {}",
                                             url_, status, access_.credentials.remedy())};
      case 413:
        return {Fault::refused, fmt::format("{} takes no request this large {}", url_, status)};
      default:
        return {Fault::unreachable, fmt::format("{} failed {}; check the URL, or try again later", url_, status)};
    }
  }

  std::string url_;
  HttpAccess access_;
  std::mutex mutex_;
  std::optional<std::pair<Time, Instant>> last_date_;
  /// By URL, since reads and pushes have limits of their own: when each ends, and its cause.
  std::map<std::string, std::pair<Instant, net::RateLimited>> pauses_;
};

}  // namespace

std::unique_ptr<Transport> http_transport(const Address& address) { return std::make_unique<HttpTransport>(address); }

}  // namespace gitkv::git
