#pragma once

#include <mutex>
#include <optional>

#include "engine/base/patience.h"
#include "engine/git/address.h"
#include "engine/net/http.h"

namespace gitkv::git {

/// The login for an HTTP repository: $GITKV_TOKEN, $GH_TOKEN on github.com, or else git's credential helpers, which
/// are asked only once the server wants a login. Safe for many threads.
class Credentials {
 public:
  explicit Credentials(Address address);

  [[nodiscard]] std::optional<net::Login> current();
  /// The server turned `used` down. Returns whether there is now another login to try.
  bool replace(const std::optional<net::Login>& used, const Patience& patience);
  /// The server took the current login.
  void confirm(const Patience& patience);

  /// What to tell a user whom the server keeps out.
  [[nodiscard]] std::string remedy() const;

 private:
  std::string ask_git(const char* action, const std::optional<net::Login>& login, const Patience& patience) const;

  Address address_;
  std::optional<std::string> token_variable_;
  std::mutex mutex_;
  std::optional<net::Login> login_;
  bool confirmed_ = true;
};

/// The file of certificate authorities that git would trust for `address`; empty for the system's.
std::string trusted_authorities(const Address& address);

/// The way to an HTTP repository's host. Git and the host's other services share its login and its connections.
struct HttpAccess {
  explicit HttpAccess(const Address& address) : credentials(address), client(trusted_authorities(address)) {}

  Credentials credentials;
  net::HttpClient client;
};

}  // namespace gitkv::git
