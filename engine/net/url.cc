#include "engine/net/url.h"

#include <curl/curl.h>

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/handle.h"
#include "engine/base/text.h"

namespace gitkv::net {

std::optional<Url> parse_url(std::string_view text) {
  const Handle<CURLU, curl_url_cleanup> url(curl_url());
  if (curl_url_set(url.get(), CURLUPART_URL, std::string(text).c_str(), CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK) {
    return std::nullopt;
  }
  const auto part = [&](CURLUPart name) -> std::string {
    char* value = nullptr;
    curl_url_get(url.get(), name, &value, CURLU_URLDECODE);
    const Handle<char, curl_free> owner(value);
    return value == nullptr ? "" : value;
  };
  std::string host = part(CURLUPART_HOST);
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  return Url{.scheme = part(CURLUPART_SCHEME),
             .user = part(CURLUPART_USER),
             .password = part(CURLUPART_PASSWORD),
             .host = host,
             .port = part(CURLUPART_PORT),
             .path = part(CURLUPART_PATH),
             .has_password = !part(CURLUPART_PASSWORD).empty(),
             .has_query = !part(CURLUPART_QUERY).empty() || !part(CURLUPART_FRAGMENT).empty()};
}

std::string base_url(std::string_view text, std::string_view what) {
  text = trim(text);
  while (text.ends_with('/')) text.remove_suffix(1);
  const std::optional<Url> url = parse_url(text);
  if (url && (url->scheme == "https" || url->scheme == "http") && url->user.empty() && !url->has_password &&
      !url->has_query) {
    return std::string(text);
  }
  // The text isn't quoted, since it may hold a password.
  throw Error(Fault::invalid, std::string(what) + " must be a URL such as https://example.org, with no login or query");
}

std::optional<std::string> base_url_in(const char* variable) {
  const std::optional<std::string> text = environment(variable);
  return text ? base_url(*text, variable) : text;
}

std::string origin_of(std::string_view url) {
  const std::optional<Url> parts = parse_url(url);
  if (!parts) return "";
  const std::string host = contains(parts->host, ":") ? "[" + parts->host + "]" : lowercase(parts->host);
  return parts->scheme + "://" + host + (parts->port.empty() ? "" : ":" + parts->port);
}

bool is_plain_segment(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.');
  };
  return !text.empty() && text != "." && text != ".." && std::ranges::all_of(text, is_plain);
}

}  // namespace gitkv::net
