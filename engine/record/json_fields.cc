#include "engine/record/json_fields.h"
#include "engine/record/json_value.h"

namespace gitkv {

namespace {

/// Numbers other than integers become null. The library would cast one to the integer that is asked for, which is
/// undefined if it doesn't fit.
void drop_floats(Json& json) {
  if (json.is_number_float()) json = nullptr;
  if (!json.is_structured()) return;
  for (Json& child : json) drop_floats(child);
}

}  // namespace

Json parse_json(std::string_view text, int depth_max) {
  // Not by the parser's callback, with which a list of objects takes quadratic time.
  constexpr size_t kItemsMax = 1 << 19;
  const JsonShape shape = JsonShape::of(text);
  if (shape.depth > static_cast<size_t>(depth_max)) throw Error(Fault::invalid, "the JSON nests too deeply");
  if (shape.items > kItemsMax) throw Error(Fault::invalid, "the JSON has too many values");
  Json json = Json::parse(text);
  drop_floats(json);
  return json;
}

void to_json(Json& json, const ObjectId& id) { json = id.hex(); }
void from_json(const Json& json, ObjectId& id) { id = required(ObjectId::from_hex(json.get<std::string>()), "id"); }

void to_json(Json& json, const Uuid& uuid) { json = uuid.text(); }
void from_json(const Json& json, Uuid& uuid) { uuid = required(Uuid::parse(json.get<std::string>()), "UUID"); }

void to_json(Json& json, const Revision& revision) { json = revision.number; }
void from_json(const Json& json, Revision& revision) { json.get_to(revision.number); }

void to_json(Json& json, const ExpiryDay& day) { json = day.number; }
void from_json(const Json& json, ExpiryDay& day) { day.number = json.get<uint32_t>(); }
void to_json(Json& json, const Signature& signature) {
  json = Json::array({signature.serial, to_base64url(signature.tag)});
}
void from_json(const Json& json, Signature& signature) {
  signature = {json.at(0).get<uint64_t>(), decode_bytes(json.at(1))};
}

std::string decode_bytes(const Json& json) { return required(from_base64url(json.get<std::string>()), "base64url"); }

}  // namespace gitkv
