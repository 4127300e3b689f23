#include "engine/github/repository.h"

#include "engine/base/file.h"
#include "engine/net/url.h"

namespace gitkv::github {
namespace {

constexpr const char* kGitHub = "https://github.com";

}  // namespace

std::optional<Repository> Repository::at(const Address& address) {
  std::optional<Repository> repository = presumed_at(address);
  const bool is_named = repository && (address.is_github() || repository->server == Address::github_server());
  return is_named ? repository : std::nullopt;
}

std::optional<Repository> Repository::presumed_at(const Address& address) {
  if (address.scheme != Address::Scheme::http && !address.is_github()) return std::nullopt;
  const Path path = Path("/") / address.path;
  Repository repository{.server = address.is_github() ? kGitHub : net::origin_of(address.text),
                        .owner = path.parent_path().filename(),
                        .name = path.extension() == ".git" ? path.stem() : path.filename()};
  if (!net::is_plain_segment(repository.owner) || !net::is_plain_segment(repository.name)) return std::nullopt;
  if (const Path prefix = path.parent_path().parent_path(); prefix != "/") repository.server += prefix;
  return repository;
}

std::string Repository::api_url() const { return server == kGitHub ? "https://api.github.com" : server + "/api/v3"; }

std::string Repository::graphql_url() const { return (server == kGitHub ? api_url() : server + "/api") + "/graphql"; }

std::string Repository::raw_url() const {
  return (server == kGitHub ? "https://raw.githubusercontent.com/" : server + "/raw/") + full_name();
}

}  // namespace gitkv::github
