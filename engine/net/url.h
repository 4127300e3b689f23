#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gitkv::net {

/// A URL's parts, decoded. A missing part is empty.
struct Url {
  std::string scheme;
  std::string user;
  std::string password;
  std::string host;
  std::string port;
  std::string path;
  bool has_password = false;
  bool has_query = false;
};

std::optional<Url> parse_url(std::string_view text);

/// An http(s) URL that paths can be added to: it has no login, query or final slash. Throws Fault::invalid, naming
/// `what`, if `text` is no such thing.
std::string base_url(std::string_view text, std::string_view what);
/// The same for an environment variable; nothing if it is unset.
std::optional<std::string> base_url_in(const char* variable);

/// As https://example.org:8443, with no login or path. Empty if `url` is malformed.
std::string origin_of(std::string_view url);

/// Whether it can stand between two slashes of a URL as it is, and mean nothing else there.
bool is_plain_segment(std::string_view text);

}  // namespace gitkv::net
