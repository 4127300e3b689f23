#pragma once

#include "engine/base/error.h"
#include "engine/net/http.h"

namespace gitkv::net {

/// A server wants no more requests for a while. Carrying on risks a ban.
class RateLimited : public Error {
 public:
  /// The pause is the one that `response` asks for: by Retry-After, by GitHub's x-ratelimit headers, or else a minute.
  RateLimited(const Response& response, std::string_view server);

  [[nodiscard]] Duration pause() const { return pause_; }

 private:
  Duration pause_;
};

/// Throws RateLimited, naming `server`, if that is what `response` means.
void check_rate_limit(const Response& response, std::string_view server);

}  // namespace gitkv::net
