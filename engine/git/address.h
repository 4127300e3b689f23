#pragma once

#include <string>
#include <string_view>

namespace gitkv {

/// Where a repository is. It never holds a secret, so it can be shown and stored.
struct Address {
  enum class Scheme { local, http, ssh };

  /// Takes a path, a file, http(s) or ssh URL, `[user@]host:path`, or `gh:OWNER/REPO`.
  static Address parse(std::string_view text);

  /// The server that `gh:` means: $GITKV_GITHUB_URL, or else https://github.com.
  static std::string github_server();

  Scheme scheme = Scheme::local;
  /// One spelling for the whole address: an absolute path, or a URL with no final slash.
  std::string text;
  std::string user;
  std::string host;
  std::string port;
  /// The repository's path on its machine.
  std::string path;

  /// Whether it is on github.com itself.
  [[nodiscard]] bool is_github() const { return host == "github.com"; }
};

}  // namespace gitkv
