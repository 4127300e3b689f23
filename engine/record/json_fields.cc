#include "engine/record/json_fields.h"

namespace gitkv {

Json parse_json(std::string_view text, int depth_max) {
  return Json::parse(text, [&](int depth, Json::parse_event_t /*event*/, const Json& /*parsed*/) {
    if (depth > depth_max) throw Error(Fault::invalid, "the JSON nests too deeply");
    return true;
  });
}

void to_json(Json& json, const ObjectId& id) { json = id.hex(); }
void from_json(const Json& json, ObjectId& id) { id = required(ObjectId::from_hex(json.get<std::string>()), "id"); }

void to_json(Json& json, const Uuid& uuid) { json = uuid.text(); }
void from_json(const Json& json, Uuid& uuid) { uuid = required(Uuid::parse(json.get<std::string>()), "UUID"); }

void to_json(Json& json, const Revision& revision) { json = revision.number; }
void from_json(const Json& json, Revision& revision) { json.get_to(revision.number); }

void to_json(Json& json, const ExpiryDay& day) { json = day.number; }
void from_json(const Json& json, ExpiryDay& day) { day.number = json.get<uint32_t>(); }

}  // namespace gitkv
