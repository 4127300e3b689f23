#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include "engine/store.h"

namespace gitkv::testing {

/// The Error that `work` throws. The test fails if it throws none.
template <typename Work>
Error error_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error;
  }
  FAIL("nothing was thrown");
  return {Fault::io, ""};
}

template <typename Work>
bool fails_with(std::string_view words, const Work& work) {
  const Error error = error_of(work);
  UNSCOPED_INFO(error.what());
  return contains(error.what(), words);
}

inline Key key(std::string_view text) { return Key::from_string(text); }

/// A put by a writer that saw the value `seen`, or nothing.
inline Change put(std::string_view name, std::string_view value, std::optional<std::string_view> seen = {}) {
  Change change = Edit::put(key(name), value).change;
  change.mtime = Time();
  change.base = {Revision(), seen ? Value::of(*seen).blob : ObjectId()};
  return change;
}

inline Change append(std::string_view name, std::string_view tail, std::optional<std::string_view> seen = {}) {
  Change change = put(name, "", seen);
  change.value.reset();
  change.append = tail;
  return change;
}

inline Change removal(std::string_view name, std::string_view seen) {
  Change change(key(name), Change::Action::remove);
  change.base = {Revision(), Value::of(seen).blob};
  return change;
}

}  // namespace gitkv::testing
