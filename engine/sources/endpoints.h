#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/github/repository.h"

namespace gitkv::sources {

constexpr const char* kHostSetting = "host";
constexpr const char* kRawSetting = "raw";
constexpr const char* kGatewaySetting = "gateway";
constexpr const char* kCdnsSetting = "cdns";

/// The one spelling of each setting. They throw Fault::invalid.
std::string normalize_host(std::string_view text);
std::string normalize_raw(std::string_view text);
std::string normalize_gateway(std::string_view text);
std::string normalize_cdns(std::string_view text);

/// A server that has the repository's files at URLs.
struct FileServer {
  enum class Role {
    host,         ///< Part of the repository's host.
    own_gateway,  ///< Named on this machine.
    stranger,     ///< It gets no token, hears only of public records that may last, and isn't asked what is newest.
  };

  /// `ref` is a commit's id, or a branch's name.
  [[nodiscard]] std::string url(std::string_view ref, std::string_view path) const;

  std::string name;
  Role role = Role::stranger;
  /// With {ref} and {path} in it.
  std::string pattern;
};

/// Where a store can be read, besides by git.
///
/// Whoever can push can write the settings. So they can't name anything that gets the token, unless it has the same
/// scheme, host and port as the store; and one that is malformed counts as unset.
struct Endpoints {
  static Endpoints of(const Address& address, const std::map<std::string, std::string>& settings);

  /// The own gateway, the shared one and the raw URLs, in that order.
  std::vector<FileServer> servers;
  /// A record is asked of one of these only.
  std::vector<FileServer> cdns;
  std::optional<github::Repository> github;

  [[nodiscard]] const FileServer* raw() const;
};

}  // namespace gitkv::sources
