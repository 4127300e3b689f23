#pragma once

#include <set>

#include "mount-tools/serve/message.h"

namespace gitkv::serve {

/// Decides who may ask, and what a browser may do with the answer.
struct Guard {
  /// As browsers send it: `https://app.example.org`. Throws Fault::invalid for anything but one origin.
  static std::string parse_origin(std::string_view text);

  /// Throws unless the request may go on.
  void check(const Request& request) const;
  /// Adds the headers that every answer has.
  void protect(const Request& request, Response& response) const;

  /// Whether a browser is asking if a page may make a request. It sends no token with that.
  static bool is_preflight(const Request& request);
  /// The answer to one that has passed `check`.
  static Response allow_preflight();

  /// Without one, any program on this machine may ask, but no web page.
  std::optional<std::string> token;
  /// Those whose pages may ask, with the token.
  std::set<std::string> origins;
};

}  // namespace gitkv::serve
