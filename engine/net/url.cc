#include "engine/net/url.h"

#include <curl/curl.h>

#include "engine/base/handle.h"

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
  return Url{.user = part(CURLUPART_USER),
             .host = host,
             .port = part(CURLUPART_PORT),
             .path = part(CURLUPART_PATH),
             .has_password = !part(CURLUPART_PASSWORD).empty(),
             .has_query = !part(CURLUPART_QUERY).empty() || !part(CURLUPART_FRAGMENT).empty()};
}

}  // namespace gitkv::net
