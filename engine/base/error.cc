#include "engine/base/error.h"

#include <system_error>

namespace gitkv {

void throw_system_error(std::string_view what, int code) {
  throw Error(code == ENOSPC || code == EDQUOT ? Fault::no_space : Fault::io,
              std::string(what) + ": " + std::generic_category().message(code));
}

}  // namespace gitkv
