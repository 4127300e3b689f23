#include "engine/sources/endpoints.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/net/url.h"

namespace gitkv::sources {
namespace {

using Role = FileServer::Role;
using Settings = std::map<std::string, std::string>;

constexpr const char* kRawName = "raw";
constexpr size_t kCdnsMax = 8;

std::string filled(std::string pattern, std::string_view blank, std::string_view text) {
  for (size_t at = 0; (at = pattern.find(blank, at)) != std::string::npos; at += text.size()) {
    pattern.replace(at, blank.size(), text);
  }
  return pattern;
}

/// `pattern` is a URL, or a path on the store's host. Its blanks come after the host, so nothing can move that.
void check_pattern(const std::string& pattern, std::string_view setting) {
  const std::string url = pattern.starts_with('/') ? "https://host" + pattern : pattern;
  const size_t path = std::min(url.find('/', std::string_view("https://").size()), url.size());
  std::string rest = url.substr(path);
  for (const char* blank : {"{owner}", "{repo}", "{ref}", "{path}"}) rest = filled(rest, blank, "x");
  const auto is_odd = [](unsigned char c) { return c <= ' ' || c >= '{' || c == '#'; };
  if (!contains(url, "{ref}") || !contains(url, "{path}") ||
      std::ranges::any_of(filled(url.substr(0, path) + rest, "~", ""), is_odd)) {
    throw Error(Fault::invalid,
                fmt::format("{} wants a URL with {{ref}} and {{path}} after its host, and perhaps {{owner}} and "
                            "{{repo}}, as https://example.org/{{owner}}/{{repo}}/{{ref}}/{{path}}",
                            setting));
  }
  net::base_url(url.substr(0, path), setting);
}

std::vector<std::string> words_of(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return {std::istream_iterator<std::string>(stream), {}};
}

std::string setting_or(const char* fallback, const Settings& settings, const char* name,
                       std::string (*normalize)(std::string_view)) {
  try {
    return settings.contains(name) ? normalize(settings.at(name)) : fallback;
  } catch (const Error&) {
    return fallback;
  }
}

std::optional<std::string> own_gateway(const Address& address) {
  std::optional<std::string> url = net::base_url_in("GITKV_GATEWAY");
  if (url && !url->starts_with("https:") && address.text.starts_with("https:")) {
    throw Error(Fault::invalid, "GITKV_GATEWAY gets the store's token, so it must be an https URL, as the store's is");
  }
  return url;
}

}  // namespace

std::string normalize_host(std::string_view text) {
  std::string word = lowercase(trim(text));
  if (word == "auto" || word == "github" || word == "gitea" || word == "git") return word;
  throw Error(Fault::invalid, "host is auto, github, gitea or git; not \"" + one_line(text) + "\"");
}

std::string normalize_raw(std::string_view text) {
  std::string pattern(trim(text));
  if (std::string word = lowercase(pattern); word == "auto" || word == "off") return word;
  check_pattern(pattern, kRawSetting);
  return pattern;
}

std::string normalize_gateway(std::string_view text) {
  return lowercase(trim(text)) == "off" ? "off" : net::base_url(text, kGatewaySetting);
}

std::string normalize_cdns(std::string_view text) {
  if (std::string word = lowercase(trim(text)); word == "on" || word == "off") return word;
  const std::vector<std::string> patterns = words_of(text);
  if (patterns.empty() || patterns.size() > kCdnsMax) {
    throw Error(Fault::invalid, fmt::format("cdns is on, off, or up to {} URLs with spaces between", kCdnsMax));
  }
  std::string all;
  for (const std::string& pattern : patterns) {
    check_pattern(pattern, "cdns is on or off, or");
    all += (all.empty() ? "" : " ") + pattern;
  }
  return all;
}

std::string FileServer::url(std::string_view ref, std::string_view path) const {
  return filled(filled(pattern, "{ref}", ref), "{path}", path);
}

Endpoints Endpoints::of(const Address& address, const Settings& settings) {
  Endpoints endpoints;
  if (address.scheme != Address::Scheme::http) return endpoints;
  const std::string origin = net::origin_of(address.text);
  const std::optional<github::Repository> named = github::Repository::presumed_at(address);
  const auto server = [&](std::string name, Role role, const std::string& pattern) {
    const std::string url = pattern.starts_with('/') ? origin + pattern : pattern;
    return FileServer{std::move(name), role,
                      named ? filled(filled(url, "{owner}", named->owner), "{repo}", named->name) : url};
  };

  const std::string host = setting_or("auto", settings, kHostSetting, normalize_host);
  if (host == "auto") endpoints.github = github::Repository::at(address);
  if (host == "github") endpoints.github = named;

  const std::string at_gateway = "/{owner}/{repo}/{ref}/{path}";
  if (const auto own = endpoints.github && github::Repository::at(address) ? own_gateway(address) : std::nullopt) {
    endpoints.servers.push_back(server("gateway", Role::own_gateway, *own + at_gateway));
  }
  if (const std::string shared = setting_or("off", settings, kGatewaySetting, normalize_gateway);
      shared != "off" && named) {
    endpoints.servers.push_back(server("shared-gateway", Role::stranger, shared + at_gateway));
  }

  const std::string raw = setting_or("auto", settings, kRawSetting, normalize_raw);
  if (raw == "auto" && endpoints.github) {
    endpoints.servers.push_back(server(kRawName, Role::host, endpoints.github->raw_url() + "/{ref}/{path}"));
  } else if (raw == "auto" && host == "gitea" && named) {
    endpoints.servers.push_back(
        server(kRawName, Role::host, named->server + "/api/v1/repos/{owner}/{repo}/raw/{path}?ref={ref}"));
  } else if (raw != "auto" && raw != "off") {
    const bool is_on_host = raw.starts_with('/') || net::origin_of(raw) == origin;
    endpoints.servers.push_back(server(kRawName, is_on_host ? Role::host : Role::stranger, raw));
  }

  // A mistake in this one must not turn them on.
  const std::string cdns =
      settings.contains(kCdnsSetting) ? setting_or("off", settings, kCdnsSetting, normalize_cdns) : "on";
  if (cdns == "on" && endpoints.github && address.is_github()) {
    endpoints.cdns = {server("jsdelivr", Role::stranger, "https://cdn.jsdelivr.net/gh/{owner}/{repo}@{ref}/{path}"),
                      server("githack", Role::stranger, "https://rawcdn.githack.com/{owner}/{repo}/{ref}/{path}"),
                      server("statically", Role::stranger, "https://cdn.statically.io/gh/{owner}/{repo}@{ref}/{path}")};
  } else if (cdns != "on" && cdns != "off") {
    for (const std::string& pattern : words_of(cdns)) {
      endpoints.cdns.push_back(server(fmt::format("cdn{}", endpoints.cdns.size() + 1), Role::stranger, pattern));
    }
  }
  return endpoints;
}

const FileServer* Endpoints::raw() const {
  return !servers.empty() && servers.back().name == kRawName ? &servers.back() : nullptr;
}

}  // namespace gitkv::sources
