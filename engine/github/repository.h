#pragma once

#include <optional>
#include <string>

#include "engine/git/address.h"

namespace gitkv::github {

/// A repository on github.com or on a GitHub Enterprise Server. Its URLs follow from the store's address alone, so
/// each may be given the store's token.
struct Repository {
  /// Nothing unless `address` is on github.com, or under $GITKV_GITHUB_URL.
  static std::optional<Repository> at(const Address& address);
  /// Takes any server for GitHub. Nothing unless the path ends in an owner and a name.
  static std::optional<Repository> presumed_at(const Address& address);

  std::string server;  ///< As https://github.com.
  std::string owner;
  std::string name;

  [[nodiscard]] std::string full_name() const { return owner + "/" + name; }
  /// For Git over HTTP.
  [[nodiscard]] Address address() const { return Address::parse(server + "/" + full_name() + ".git"); }
  /// The REST API's base, and this repository's path beneath it.
  [[nodiscard]] std::string api_url() const;
  [[nodiscard]] std::string api_path() const { return "/repos/" + full_name(); }
  [[nodiscard]] std::string graphql_url() const;
  /// A file is at this, then /COMMIT/PATH or /refs/heads/BRANCH/PATH.
  [[nodiscard]] std::string raw_url() const;
};

}  // namespace gitkv::github
