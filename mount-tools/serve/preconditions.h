#pragma once

#include "engine/record/entry.h"
#include "mount-tools/serve/message.h"

namespace gitkv::serve {

/// Names the stored bytes, so it is the same on every server, and before and after the write is published.
std::string etag_of(const Entry& entry);

/// A request's If-Match and If-None-Match.
class Preconditions {
 public:
  explicit Preconditions(const Request& request);

  [[nodiscard]] bool are_given() const { return match_ || none_match_; }
  /// For a write: throws 412 unless both hold.
  void require(const std::optional<Entry>& current) const;
  /// For a read: throws 412 unless If-Match holds, and says whether the client has this value already.
  [[nodiscard]] bool is_not_modified(const Entry& current) const;

 private:
  void require_match(const std::optional<Entry>& current) const;

  std::optional<std::string> match_;
  std::optional<std::string> none_match_;
};

}  // namespace gitkv::serve
