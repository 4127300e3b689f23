#pragma once

#include <string>
#include <string_view>

// JSON that is checked but never taken apart, so that it keeps its spelling and costs no more memory than its text.

namespace gitkv::serve {

/// Whether `text` is one JSON value, and not a string.
bool is_json_but_no_string(std::string_view text);

struct Member {
  std::string name;
  /// As it was written. It points into the object's text.
  std::string_view json;
};

/// Throws Fault::invalid, with the cause, unless `text` is an object with exactly one member.
Member only_member(std::string_view text);

}  // namespace gitkv::serve
