#include "engine/git/address.h"

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/net/url.h"

namespace gitkv {
namespace {

Error bad_address(std::string_view cause) {
  return {Fault::invalid,
          "bad store address: " + std::string(cause) + "; give a path, an http(s) or ssh URL, or gh:OWNER/REPO"};
}

Address local_address(std::string_view path) {
  Address address;
  std::error_code error;
  address.path = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
  if (error) throw_system_error("cannot use the path " + printable(path), error.value());
  if (address.path.size() > 1 && address.path.ends_with('/')) address.path.pop_back();
  address.text = address.path;
  return address;
}

Address url_address(Address::Scheme scheme, std::string_view text) {
  const std::optional<net::Url> url = net::parse_url(text);
  if (!url || url->has_query) throw bad_address("the URL is malformed");
  // GitHub takes a token in place of the user's name.
  if (url->has_password || (scheme == Address::Scheme::http && url->user.size() >= 36)) {
    throw Error(Fault::invalid,
                "the store's URL holds a password or token, which every user of this machine could see; "
                "remove it, and set GITKV_TOKEN or a git credential helper");
  }
  Address address{scheme, std::string(text), url->user, url->host, url->port, url->path};
  if (scheme == Address::Scheme::ssh && address.path.starts_with("/~")) address.path.erase(0, 1);
  return address;
}

Address scp_address(std::string_view text) {
  Address address{.scheme = Address::Scheme::ssh, .text = std::string(text)};
  std::string_view authority = take_until(text, ':');
  if (contains(authority, "@")) address.user = take_until(authority, '@');
  address.host = authority;
  address.path = text;
  if (address.host.empty() || address.path.empty()) throw bad_address("it needs both a host and a path");
  return address;
}

Address github_address(std::string_view repository) {
  if (repository.ends_with(".git")) repository.remove_suffix(4);
  std::string_view name = repository;
  if (!net::is_plain_segment(take_until(name, '/')) || !net::is_plain_segment(name)) {
    throw bad_address("gh: needs an owner and a repository, of letters, digits, dots, dashes and underscores");
  }
  return url_address(Address::Scheme::http, Address::github_server() + "/" + std::string(repository) + ".git");
}

}  // namespace

std::string Address::github_server() { return net::base_url_in("GITKV_GITHUB_URL").value_or("https://github.com"); }

Address Address::parse(std::string_view text) {
  if (text.empty()) throw bad_address("it is empty");
  if (text.starts_with("file://")) return local_address(text.substr(std::string_view("file://").size()));
  // As in git, a colon before the first slash means another machine.
  if (text.find(':') >= text.find('/')) return local_address(text);

  while (text.ends_with('/')) text.remove_suffix(1);
  if (text.starts_with("gh:")) return github_address(text.substr(3));
  if (text.starts_with("http://") || text.starts_with("https://")) return url_address(Scheme::http, text);
  if (contains(text, "://") && !text.starts_with("ssh://")) {
    throw bad_address(printable(text.substr(0, text.find(':'))) + ":// is not supported");
  }
  Address address = text.starts_with("ssh://") ? url_address(Scheme::ssh, text) : scp_address(text);
  if (address.host.starts_with('-') || address.user.starts_with('-') || address.path.starts_with('-')) {
    throw bad_address("a user, host or path can't start with a dash");
  }
  return address;
}

}  // namespace gitkv
