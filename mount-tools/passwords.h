#pragma once

#include "engine/base/file.h"
#include "engine/crypto/password.h"

namespace gitkv::tools {

/// The store's password: from `file`, $GITKV_PASSWORD, $GITKV_PASSWORD_FILE, or else by asking once at the terminal.
/// It takes those variables out of the environment, so that no program that we start gets them.
PasswordSource store_password(const std::optional<Path>& file = std::nullopt);

/// The password to set: from $GITKV_NEW_PASSWORD, $GITKV_NEW_PASSWORD_FILE, `otherwise` if that was given, or else by
/// asking twice at the terminal.
std::string new_password(const PasswordSource& otherwise);

}  // namespace gitkv::tools
