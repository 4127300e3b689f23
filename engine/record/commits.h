#pragma once

#include <string_view>

#include "engine/git/object.h"

namespace gitkv {

constexpr const char* kKeyFile = "key.json";
constexpr const char* kValueFile = "value.txt";

/// A record's two commits. Their author, date and message are fixed, so equal data has equal ids everywhere.
ObjectId key_commit(git::ObjectBuilder& objects, std::string_view key_text);
/// The value's blob is named, not built.
ObjectId value_commit(git::ObjectBuilder& objects, std::string_view key_text, ObjectId value_blob);

}  // namespace gitkv
