#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>

namespace gitkv {

/// What went wrong, as far as a caller can act on it.
enum class Fault {
  // The request can't be met.
  invalid,
  not_found,
  exists,
  not_empty,
  is_directory,
  not_directory,
  no_attribute,
  unknown_uuid,
  not_permitted,
  not_supported,
  would_block,
  too_large,
  name_too_long,
  bad_encoding,
  not_retained,
  read_only,
  no_key,  ///< It takes the password, which is missing or wrong.
  // This machine failed.
  no_space,
  io,
  interrupted,
  // The repository failed.
  unreachable,  ///< For now: trying again may work.
  timed_out,    ///< The caller's patience ran out.
  refused,      ///< The host turned a push down.
  denied,       ///< The credentials are missing or wrong.
  no_store,
  damaged,
  pending,  ///< The write is safe here, and not yet known to be in the repository.
};

/// The one error type. Its message is a single line that says what happened and, where known, what to do next.
class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}

  [[nodiscard]] Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

/// Whether the same request may succeed later, with nothing changed on this side.
inline bool is_passing(const Error& error) {
  return error.fault() == Fault::unreachable || error.fault() == Fault::timed_out || error.fault() == Fault::refused;
}

/// Throws "`what`: <the system's words for `code`>".
[[noreturn]] void throw_system_error(std::string_view what, int code = errno);

}  // namespace gitkv
