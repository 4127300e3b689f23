#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/git/credentials.h"
#include "engine/github/repository.h"
#include "engine/net/rate_limit.h"

namespace gitkv::github {

/// GitHub's REST API, with the credentials that git uses for the repository. Safe for many threads.
///
/// A failure quotes GitHub's words, and is Fault::denied (401, 403), no_store (404, which a private repository also
/// gives a stranger), refused (the request itself is at fault), or unreachable, which may be a net::RateLimited.
class Client {
 public:
  /// Throws Fault::not_supported unless `address` is on GitHub.
  explicit Client(const Address& address);

  [[nodiscard]] const Repository& repository() const { return repository_; }

  /// `path` is beneath the API's base, as `repository().api_path() + "/forks?per_page=1"`. A null `input` or answer
  /// is an empty body. Only GET and POST follow a renamed repository, so that nothing else is changed or deleted.
  nlohmann::json call(const std::string& method, const std::string& path, const nlohmann::json& input,
                      const Patience& patience);
  /// A GET that answers null for a 404.
  nlohmann::json find(const std::string& path, const Patience& patience);

  /// Makes an empty repository with the same owner, who is the token's user or an organisation.
  void create_repository(const std::string& name, bool is_private, const Patience& patience);

 private:
  net::Response send(net::Request request, const Patience& patience);

  Repository repository_;
  git::Credentials credentials_;
  net::HttpClient http_;
};

/// A GET with the headers that the API wants, and with no token yet.
net::Request api_request(std::string url, std::string_view media_type = "application/vnd.github+json");

}  // namespace gitkv::github
