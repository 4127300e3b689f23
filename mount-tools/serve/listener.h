#pragma once

#include <string>
#include <string_view>

#include "engine/base/file.h"

namespace gitkv::serve {

/// Where to listen.
class Endpoint {
 public:
  /// `HOST:PORT`, `[IPV6]:PORT`, or `PORT` alone for loopback. Port 0 is any that is free. Throws Fault::invalid.
  static Endpoint parse(std::string_view text);
  /// Where a socket is bound.
  static Endpoint of(const File& socket);

  [[nodiscard]] bool is_loopback() const;
  /// As `parse` reads it, in numbers.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] File listen() const;

 private:
  /// A sockaddr.
  std::string address_;
};

/// Whether HOST or HOST:PORT means this machine, whatever any name server says.
bool names_loopback(std::string_view authority);

}  // namespace gitkv::serve
