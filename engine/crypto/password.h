#pragma once

#include <functional>
#include <optional>
#include <string>

namespace gitkv {

/// Where a store's password comes from.
struct PasswordSource {
  /// Called when the password is first needed, and again if it stops working. Nothing means that there is none.
  std::function<std::optional<std::string>()> read;
  /// Whether the user supplied one unasked. They then expect encryption, so a store with no password is an error.
  bool is_given = false;
};

}  // namespace gitkv
