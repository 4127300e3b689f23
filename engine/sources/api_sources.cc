#include "engine/sources/api_sources.h"

#include <fmt/core.h>

#include "engine/github/client.h"
#include "engine/log/head.h"
#include "engine/record/json_fields.h"

namespace gitkv::sources {
namespace {

/// GraphQL cuts longer text short.
constexpr uint64_t kTextBytesMax = 512'000;
constexpr uint64_t kEnvelopeBytesMax = 64 << 10;

net::Response send(git::HttpAccess& host, net::Request request, uint64_t bytes_max, const std::string& name,
                   const Patience& patience) {
  if (const std::optional<net::Login> login = host.credentials.current()) request.bearer_token = login->password;
  net::Response response = host.client.fetch(request, bytes_max, patience);
  net::check_rate_limit(response, name);
  if (response.status == 200 || response.status == 404) return response;
  throw Error(Fault::unreachable, name + " failed (" + response.summary() + ")");
}

std::optional<std::string> text_at(const Json& json, const std::string& path) {
  const Json::json_pointer pointer(path);
  return json.contains(pointer) && json[pointer].is_string() ? json[pointer].get<std::string>()
                                                             : std::optional<std::string>();
}

class RestSource final : public read::Source {
 public:
  RestSource(github::Repository repository, git::HttpAccess& host, Health& its_health)
      : Source(its_health), repository_(std::move(repository)), host_(host) {}

  void fetch(read::Errand& errand, const read::Delivery& deliver, const Patience& patience) override {
    const Value& value = errand.values.front();
    const std::string url = repository_.api_url() + repository_.api_path() + "/git/blobs/" + value.blob.hex();
    net::Response response =
        send(host_, github::api_request(url, "application/vnd.github.raw+json"), value.size, health.name(), patience);
    if (response.status == 200) deliver(value, std::move(response.body));
  }

 private:
  github::Repository repository_;
  git::HttpAccess& host_;
};

}  // namespace

bool GraphqlSource::serves(const Value& value, ObjectId /*commit*/) const {
  return value.size <= kTextBytesMax && !value.is_encrypted() && has_token();
}

void GraphqlSource::fetch(read::Errand& errand, const read::Delivery& deliver, const Patience& patience) {
  constexpr uint64_t kEscapeBytes = 6;
  std::string fields;
  uint64_t bytes_max = kEnvelopeBytesMax;
  for (const Value& value : errand.values) {
    fields += fmt::format(R"(b{0}: object(oid: "{0}") {{ ... on Blob {{ text }} }} )", value.blob.hex());
    bytes_max += kEscapeBytes * value.size;
  }
  const Json answer = query(fields, bytes_max, &errand.progress, patience);
  for (const Value& value : errand.values) {
    // Bytes that aren't UTF-8 come back altered, which is no fault of the server's.
    std::optional<std::string> text = text_at(answer, "/b" + value.blob.hex() + "/text");
    if (text && Value::of(*text) == value) deliver(value, std::move(*text));
  }
}

std::optional<ObjectId> GraphqlSource::log_commit(const Patience& patience) {
  const std::string fields = fmt::format(R"(ref(qualifiedName: "{}") {{ target {{ oid }} }})", log::kLogRef);
  return ObjectId::from_hex(
      text_at(query(fields, kEnvelopeBytesMax, nullptr, patience), "/ref/target/oid").value_or(""));
}

Json GraphqlSource::query(const std::string& fields, uint64_t bytes_max, std::atomic<uint64_t>* progress,
                          const Patience& patience) {
  const std::string body =
      Json{{"query",
            "query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { " + fields + " } }"},
           {"variables", {{"owner", repository_.owner}, {"name", repository_.name}}}}
          .dump();
  net::Request request = github::api_request(repository_.graphql_url());
  request.body = body;
  request.progress = progress;
  const net::Response response = send(host_, std::move(request), bytes_max, health.name(), patience);
  Json answer = decoding("GraphQL's answer", [&] { return parse_json(response.body); });

  // Errors come with HTTP 200, and perhaps beside some of the data.
  const std::string message = text_at(answer, "/errors/0/message").value_or("");
  if (text_at(answer, "/errors/0/type").value_or("").starts_with("RATE_LIMIT") || contains(message, "rate limit")) {
    throw net::RateLimited(response, health.name());
  }
  const Json::json_pointer data("/data/repository");
  if (answer.contains(data) && answer[data].is_object()) return std::move(answer[data]);
  throw Error(Fault::unreachable, health.name() + " failed: " + one_line(message));
}

std::shared_ptr<read::Source> rest_source(github::Repository repository, git::HttpAccess& host, Health& health) {
  return std::make_shared<RestSource>(std::move(repository), host, health);
}

}  // namespace gitkv::sources
