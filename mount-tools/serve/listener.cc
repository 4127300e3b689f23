#include "mount-tools/serve/listener.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>

#include "engine/base/error.h"
#include "engine/base/handle.h"
#include "engine/base/text.h"

namespace gitkv::serve {
namespace {

struct Authority {
  /// Without brackets.
  std::string host;
  std::string port;
};

Authority split(std::string_view text) {
  const size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {lowercase(host), std::string(colon == std::string_view::npos ? "" : text.substr(colon + 1))};
}

const sockaddr* as_address(const std::string& bytes) { return reinterpret_cast<const sockaddr*>(bytes.data()); }

}  // namespace

Endpoint Endpoint::parse(std::string_view text) {
  Authority wanted = parse_integer<uint32_t>(text) ? Authority{"localhost", std::string(text)} : split(text);
  if (wanted.host.empty() || !parse_integer<uint16_t>(wanted.port)) {
    throw Error(Fault::invalid, fmt::format("\"{}\" is not HOST:PORT, such as 127.0.0.1:7411, or 0.0.0.0:7411 for "
                                            "every interface",
                                            one_line(text)));
  }
  if (wanted.host == "localhost") wanted.host = "127.0.0.1";
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int code = getaddrinfo(wanted.host.c_str(), wanted.port.c_str(), &hints, &first); code != 0) {
    throw Error(Fault::invalid,
                fmt::format("cannot find the address {}: {}", one_line(wanted.host), gai_strerror(code)));
  }
  const Handle<addrinfo, freeaddrinfo> found(first);
  Endpoint endpoint;
  endpoint.address_.assign(reinterpret_cast<const char*>(found->ai_addr), found->ai_addrlen);
  return endpoint;
}

Endpoint Endpoint::of(const File& socket) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  if (getsockname(socket.descriptor(), reinterpret_cast<sockaddr*>(&address), &size) != 0)
    throw_system_error("cannot tell where the server listens");
  Endpoint endpoint;
  endpoint.address_.assign(reinterpret_cast<const char*>(&address), size);
  return endpoint;
}

bool Endpoint::is_loopback() const { return names_loopback(text()); }

std::string Endpoint::text() const {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(as_address(address_), address_.size(), host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return as_address(address_)->sa_family == AF_INET6 ? fmt::format("[{}]:{}", host.data(), port.data())
                                                     : fmt::format("{}:{}", host.data(), port.data());
}

File Endpoint::listen() const {
  File listener(socket(as_address(address_)->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int descriptor = listener.descriptor();
  const int on = 1;
  if (descriptor < 0 || setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(descriptor, as_address(address_), address_.size()) != 0 || ::listen(descriptor, SOMAXCONN) != 0) {
    const int cause = errno;
    throw_system_error("choose another address with --listen; cannot listen on " + text(), cause);
  }
  return listener;
}

bool names_loopback(std::string_view authority) {
  const auto [host, port] = split(authority);
  if (!port.empty() && !parse_integer<uint16_t>(port)) return false;
  if (in_addr four{}; inet_pton(AF_INET, host.c_str(), &four) == 1)
    return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  if (in6_addr six{}; inet_pton(AF_INET6, host.c_str(), &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
  return host == "localhost";
}

}  // namespace gitkv::serve
