#include "mount-tools/serve/guard.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/crypto/primitives.h"
#include "mount-tools/serve/listener.h"

namespace gitkv::serve {
namespace {

void require_token(const Request& request, const std::string& token) {
  const std::string header = request.header("Authorization").value_or("");
  std::string_view given = header;
  const bool is_bearer = lowercase(take_until(given, ' ')) == "bearer";
  if (is_bearer && crypto::are_equal(trim(given), token)) return;
  throw Refusal(Code::unauthorized,
                is_bearer ? "the token is wrong" : "send the server's token in the header Authorization: Bearer TOKEN",
                {{"WWW-Authenticate", "Bearer realm=\"gitkv\""}});
}

void require_local_program(const Request& request) {
  // A page whose own name has been pointed at this machine is same-origin to the browser, but it sends that name.
  if (!names_loopback(request.header("Host").value_or("localhost")))
    throw Refusal(Code::forbidden, "with --no-auth the server answers only to localhost or a loopback address");
  // `none` is an address that the user typed.
  if (request.header("Origin") || request.header("Referer") ||
      request.header("Sec-Fetch-Site").value_or("none") != "none")
    throw Refusal(Code::forbidden, "with --no-auth web pages are refused; serve with a token and --allow-origin");
}

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || contains(punctuation, {&letter, 1});
  });
}

}  // namespace

std::string Guard::parse_origin(std::string_view text) {
  std::string origin = lowercase(trim(text));
  if (origin.ends_with('/')) origin.pop_back();
  const size_t split = origin.find("://");
  const std::string scheme = origin.substr(0, split);
  if (split == std::string::npos || !is_made_of(scheme, "+-.") || !is_made_of(origin.substr(split + 3), "-._:[]")) {
    throw Error(Fault::invalid,
                "\"" + one_line(text) + "\" is not an origin; name each one, with no path, as https://app.example.org");
  }
  if ((scheme == "http" && origin.ends_with(":80")) || (scheme == "https" && origin.ends_with(":443")))
    origin.resize(origin.rfind(':'));
  return origin;
}

void Guard::check(const Request& request) const {
  if (!token) return require_local_program(request);
  if (!is_preflight(request)) return require_token(request, *token);
  if (!origins.contains(request.header("Origin").value()))
    throw Refusal(Code::forbidden, "pages of this origin may not use the server; name it with --allow-origin");
}

void Guard::protect(const Request& request, Response& response) const {
  Headers& headers = response.headers;
  headers.emplace_back("X-Content-Type-Options", "nosniff");
  headers.emplace_back("Content-Security-Policy", "sandbox");
  headers.emplace_back("Cross-Origin-Resource-Policy", "same-origin");
  if (origins.empty()) return;
  headers.emplace_back("Vary", "Origin");
  const std::string origin = request.header("Origin").value_or("");
  if (!origins.contains(origin)) return;
  headers.emplace_back("Access-Control-Allow-Origin", origin);
  headers.emplace_back("Access-Control-Expose-Headers", "*");
}

bool Guard::is_preflight(const Request& request) {
  return request.method == "OPTIONS" && request.header("Origin") && request.header("Access-Control-Request-Method");
}

Response Guard::allow_preflight() {
  return {Code::no_content,
          {{"Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE"},
           {"Access-Control-Allow-Headers",
            "Authorization, Cache-Control, Content-Type, If-Match, If-None-Match, Last-Event-ID"},
           {"Access-Control-Allow-Private-Network", "true"},
           {"Access-Control-Max-Age", "600"}}};
}

}  // namespace gitkv::serve
