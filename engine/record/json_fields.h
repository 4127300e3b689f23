#pragma once

#include <nlohmann/json.hpp>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/record/entry.h"

// How our types appear inside JSON. nlohmann/json is slow to compile: include this from source files only.

namespace gitkv {

using Json = nlohmann::json;

/// Parses outside text, which may nest no deeper than `depth_max`.
Json parse_json(std::string_view text, int depth_max = 8);

/// The value of `parsed`; throws Fault::damaged, naming `what`, if there is none.
template <typename Parsed>
Parsed required(std::optional<Parsed> parsed, const char* what) {
  if (!parsed) throw Error(Fault::damaged, std::string("bad ") + what);
  return std::move(*parsed);
}

/// Runs `decode`, and reports whatever is wrong with its input as damage to `what`.
template <typename Decode>
auto decoding(const char* what, const Decode& decode) {
  const auto damage = [&](const char* cause) {
    return Error(Fault::damaged, std::string(what) + " is damaged: " + one_line(cause));
  };
  try {
    return decode();
  } catch (const Json::exception& error) {
    throw damage(error.what());
  } catch (const Error& error) {
    throw damage(error.what());
  }
}

template <typename Field>
void write_optional(Json& object, const char* name, const std::optional<Field>& field) {
  if (field) object[name] = *field;
}

template <typename Field>
void read_optional(const Json& object, const char* name, std::optional<Field>& field) {
  if (const auto found = object.find(name); found != object.end()) field = found->get<Field>();
}

void to_json(Json& json, const ObjectId& id);
void from_json(const Json& json, ObjectId& id);
void to_json(Json& json, const Uuid& uuid);
void from_json(const Json& json, Uuid& uuid);
void to_json(Json& json, const Revision& revision);
void from_json(const Json& json, Revision& revision);
void to_json(Json& json, const ExpiryDay& day);
void from_json(const Json& json, ExpiryDay& day);
void to_json(Json& json, const Signature& signature);
void from_json(const Json& json, Signature& signature);

/// The bytes that a string holds in base64url.
std::string decode_bytes(const Json& json);

}  // namespace gitkv
