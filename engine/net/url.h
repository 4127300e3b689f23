#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gitkv::net {

/// A URL's parts, decoded. A missing part is empty.
struct Url {
  std::string user;
  std::string host;
  std::string port;
  std::string path;
  bool has_password = false;
  bool has_query = false;
};

std::optional<Url> parse_url(std::string_view text);

}  // namespace gitkv::net
