#include "engine/relay/carrier.h"

#include <fmt/core.h>

#include "engine/base/error.h"
#include "engine/net/http.h"
#include "engine/net/url.h"
#include "engine/relay/stream.h"

namespace gitkv::relay {
namespace {

using namespace std::chrono_literals;

class RedisCarrier final : public Carrier {
 public:
  void check(const Patience& patience) override { redis_.call({{"PING"}}, patience); }
  void send(std::string_view store, std::string_view batch, const Patience& patience) override {
    add_to_stream(redis_, store, batch, patience);
  }

 private:
  Redis redis_{RedisAddress::from_environment()};
};

class WebhookCarrier final : public Carrier {
 public:
  WebhookCarrier() : token_(trim(environment("GITKV_WEBHOOK_TOKEN").value_or(""))) {
    const std::optional<std::string> base = net::base_url_in("GITKV_WEBHOOK_URL");
    if (!base) throw Error(Fault::denied, "GITKV_WEBHOOK_URL is not set; set it to the URL of `gitkv serve`");
    url_ = base->ends_with(kPath) ? *base : *base + kPath;
  }

  void check(const Patience& patience) override {
    // A proxy has another answer while the server behind it is down.
    constexpr long kOnlyPost = 405;
    if (const net::Response response = ask(std::nullopt, patience); response.status != kOnlyPost)
      throw failure(response);
  }

  void send(std::string_view /*store*/, std::string_view batch, const Patience& patience) override {
    if (const net::Response response = ask(batch, patience); response.status / 100 != 2) throw failure(response);
  }

 private:
  static constexpr const char* kPath = "/batch";

  net::Response ask(std::optional<std::string_view> body, const Patience& patience) {
    net::Request request{.url = url_, .headers = {"Content-Type: application/json"}, .body = body, .silence_max = 30s};
    if (!token_.empty()) request.bearer_token = token_;
    return client_.fetch(request, 1 << 20, patience);
  }

  [[nodiscard]] Error failure(const net::Response& response) const {
    const bool has_words = response.header("content-type").starts_with("application/json");
    const std::string what = fmt::format("the webhook {} answered {}{}", printable(url_), response.summary(),
                                         has_words ? " " + one_line(trim(response.body)) : "");
    if (response.status == 401 || response.status == 403) return {Fault::denied, what + "; check GITKV_WEBHOOK_TOKEN"};
    const bool may_pass = response.status >= 500 || response.status == 408 || response.status == 429;
    if (may_pass) return {Fault::unreachable, what + "; check that `gitkv serve` is running there"};
    return {Fault::invalid, what + "; check that GITKV_WEBHOOK_URL names `gitkv serve` for this store"};
  }

  std::string url_;
  std::string token_;
  net::HttpClient client_{environment("GIT_SSL_CAINFO").value_or("")};
};

}  // namespace

Terms Terms::of(Strategy strategy) {
  // A dispatch takes 65,535 characters, which must hold a value in base64 and its key. Each is a run, and GitHub allows
  // 500 such requests an hour.
  if (strategy == Strategy::workflow)
    return {44 << 10, 65'000, 65'000, 3, 3min, "see the runs of the workflow gitkv-apply.yml"};
  const char* remedy = strategy == Strategy::redis ? "check that `gitkv publisher` is running, and can push"
                                                   : "check that `gitkv serve` can push";
  return {kValueBytesMax, kEntryBytesMax, kBatchBytesMax, 64, 20s, remedy};
}

std::unique_ptr<Carrier> redis_carrier() { return std::make_unique<RedisCarrier>(); }

std::unique_ptr<Carrier> webhook_carrier() { return std::make_unique<WebhookCarrier>(); }

}  // namespace gitkv::relay
