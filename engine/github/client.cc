#include "engine/github/client.h"

#include <fmt/core.h>

#include "engine/record/json_fields.h"

namespace gitkv::github {
namespace {

constexpr uint64_t kAnswerBytesMax = 16 << 20;
/// GitHub gives up on a request after ten seconds.
constexpr std::chrono::seconds kSilenceMax{15};

Repository required_at(const Address& address) {
  if (std::optional<Repository> repository = Repository::at(address)) return *repository;
  throw Error(Fault::not_supported, printable(address.text) + " is not on GitHub; if its host is a GitHub Enterprise " +
                                        "Server, name that in GITKV_GITHUB_URL");
}

/// The status, with what an error's body says.
std::string explanation(const net::Response& response) {
  try {
    const Json body = parse_json(response.body);
    std::string words = body.at("message");
    for (const Json& detail : body.value("errors", Json::array())) {
      if (detail.contains("message")) words += ", " + detail["message"].get<std::string>();
    }
    return fmt::format("HTTP {}: {}", response.status, one_line(words));
  } catch (const std::exception&) {
    return response.summary();
  }
}

Error failure(const std::string& action, const net::Response& response, const std::string& remedy) {
  const std::string what = fmt::format("GitHub refused {} ({})", action, explanation(response));
  if (response.status == 401 || response.status == 403) return {Fault::denied, what + "; " + remedy};
  if (response.status == 404) return {Fault::no_store, what + "; if it exists, " + remedy};
  if (response.status < 400) return {Fault::refused, what + "; the repository has been renamed"};
  if (response.status < 500) return {Fault::refused, what};
  return {Fault::unreachable, what + "; try again later"};
}

}  // namespace

net::Request api_request(std::string url, std::string_view media_type) {
  return {.url = std::move(url),
          .headers = {"Accept: " + std::string(media_type), "Content-Type: application/json",
                      "X-GitHub-Api-Version: 2022-11-28"},
          .silence_max = kSilenceMax};
}

Client::Client(const Address& address)
    : repository_(required_at(address)),
      credentials_(address.scheme == Address::Scheme::http ? address : repository_.address()),
      http_(git::trusted_authorities(repository_.address())) {}

Json Client::call(const std::string& method, const std::string& path, const Json& input, const Patience& patience) {
  const std::string body = input.dump();
  net::Request request = api_request(repository_.api_url() + path);
  request.method = method;
  request.follows_redirects = method == "GET" || method == "POST";
  if (!input.is_null()) request.body = body;
  const net::Response response = send(std::move(request), patience);
  if (response.status >= 300) throw failure(method + " " + path, response, credentials_.remedy());
  if (response.body.empty()) return nullptr;
  return decoding("GitHub's answer", [&] { return parse_json(response.body, 32); });
}

Json Client::find(const std::string& path, const Patience& patience) {
  try {
    return call("GET", path, nullptr, patience);
  } catch (const Error& error) {
    if (error.fault() != Fault::no_store) throw;
    return nullptr;
  }
}

void Client::create_repository(const std::string& name, bool is_private, const Patience& patience) {
  // An app's token has no user, and can only create for an organisation.
  std::string user;
  try {
    const Json answer = call("GET", "/user", nullptr, patience);
    user = decoding("GitHub's answer", [&] { return answer.at("login").get<std::string>(); });
  } catch (const Error& error) {
    if (error.fault() != Fault::denied) throw;
  }
  const bool is_own = lowercase(user) == lowercase(repository_.owner);
  call("POST", is_own ? "/user/repos" : "/orgs/" + repository_.owner + "/repos",
       {{"name", name}, {"private", is_private}}, patience);
}

net::Response Client::send(net::Request request, const Patience& patience) {
  for (bool is_retry = false;; is_retry = true) {
    const std::optional<net::Login> login = credentials_.current();
    if (login) request.bearer_token = login->password;
    net::Response response = http_.fetch(request, kAnswerBytesMax, patience);
    net::check_rate_limit(response, "GitHub's API");
    const bool wants_login = response.status == 401 || (!login && (response.status == 403 || response.status == 404));
    if (is_retry || !wants_login || !credentials_.replace(login, patience)) return response;
  }
}

}  // namespace gitkv::github
