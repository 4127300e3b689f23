#include "engine/record/encoding.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/record/json_fields.h"

namespace gitkv {
namespace {

constexpr std::string_view kNoBlob = "-";
constexpr std::array<std::string_view, 4> kActionNames{"update", "replace", "remove", "check"};

/// The fields that most entries lack; empty if this one does.
std::string encode_extras(const Entry& entry) {
  Json extras;
  write_optional(extras, "expires", entry.expires);
  if (entry.ttl) extras["ttl"] = entry.ttl->count();
  write_optional(extras, "retired_day", entry.retired_day);
  write_optional(extras, "renamed_from", entry.renamed_from);
  write_optional(extras, "grown_since", entry.grown_since);
  write_optional(extras, "commit", entry.commit);
  if (entry.derived) extras["derived"] = true;
  if (entry.original) extras["original"] = Json::array({entry.original->revision, entry.original->blob});
  if (entry.encrypted && !entry.value.is_encrypted()) extras["encrypted"] = true;
  write_optional(extras, "plain_size", entry.value.plain_size);
  write_optional(extras, "off", entry.off);
  if (entry.retired_serial != 0) extras["retired_serial"] = entry.retired_serial;
  if (entry.key.is_sealed()) extras["name"] = to_base64url(entry.key.name_box());
  for (const auto& [name, value] : entry.xattrs) extras["xattrs"][name] = to_base64url(value);
  return extras.is_null() ? "" : "\t" + extras.dump();
}

void decode_extras(std::string_view text, Entry& entry) {
  if (text.size() > 16 * kXattrBytesMax) throw Error(Fault::damaged, "its attributes are too large");
  const Json extras = parse_json(text);
  read_optional(extras, "expires", entry.expires);
  if (extras.contains("ttl")) entry.ttl.emplace(extras["ttl"].get<uint32_t>());
  read_optional(extras, "retired_day", entry.retired_day);
  read_optional(extras, "renamed_from", entry.renamed_from);
  read_optional(extras, "grown_since", entry.grown_since);
  read_optional(extras, "commit", entry.commit);
  entry.derived = extras.value("derived", false);
  if (const auto original = extras.find("original"); original != extras.end())
    entry.original = {original->at(0).get<Revision>(), original->at(1).get<ObjectId>()};
  read_optional(extras, "plain_size", entry.value.plain_size);
  entry.encrypted = entry.value.is_encrypted() || extras.value("encrypted", false);
  read_optional(extras, "off", entry.off);
  entry.retired_serial = extras.value("retired_serial", uint64_t{0});
  if (extras.contains("name")) entry.key = entry.key.with_name_box(decode_bytes(extras["name"]));
  for (const auto& [name, value] : extras.value("xattrs", Json::object_t())) {
    if (!is_storable_xattr(name)) throw Error(Fault::damaged, "bad xattr name");
    entry.xattrs[name] = decode_bytes(value);
  }
}

Json encode_base(const Base& base) {
  Json json{{"revision", base.revision}, {"blob", base.blob}};
  write_optional(json, "expires", base.expires);
  if (base.ttl) json["ttl"] = base.ttl->count();
  return json;
}

Base decode_base(const Json& json) {
  Base base{json.at("revision").get<Revision>(), json.at("blob").get<ObjectId>()};
  read_optional(json, "expires", base.expires);
  if (json.contains("ttl")) base.ttl.emplace(json["ttl"].get<uint32_t>());
  return base;
}

bool is_consistent(const Entry& entry) {
  const bool has_value = entry.is_record() || entry.kind == Kind::lost_write;
  const Key::Space space = entry.is_record()               ? Key::Space::record
                           : entry.kind == Kind::directory ? Key::Space::directory
                                                           : Key::Space::conflict;
  return has_value == bool(entry.value.blob) && entry.value.size <= kStoredBytesMax &&
         entry.value.content_size() <= std::min(entry.value.size, kValueBytesMax) && entry.mode <= 07777 &&
         (!entry.exists() || entry.key.space() == space);
}

}  // namespace

std::string encode_entry(const Entry& entry) {
  return fmt::format("{}\t{}\t{}\t{}\t{}\t{:o}\t{}\t{}\t{}\t{}{}", entry.key.uuid().text(), entry.revision.number,
                     entry.ordinal, unix_milliseconds(entry.published), kind_name(entry.kind), entry.mode,
                     entry.mtime.time_since_epoch().count(), entry.value.size,
                     entry.value.blob ? entry.value.blob.hex() : kNoBlob, entry.key.stored_text(),
                     encode_extras(entry));
}

Entry decode_entry(std::string_view line, Trust trust) {
  return decoding("an entry of the log", [&] {
    std::array<std::string_view, 10> fields;
    for (std::string_view& field : fields) field = take_until(line, '\t');
    const auto& [uuid_text, revision, ordinal, published, kind, mode, mtime, size, blob, key] = fields;

    const Uuid uuid = required(Uuid::parse(uuid_text), "UUID");
    Entry entry(trust == Trust::ours ? Key::restore(std::string(key), uuid) : Key::parse(key));
    entry.revision = {required(parse_integer<uint64_t>(revision), "revision")};
    entry.ordinal = required(parse_integer<uint32_t>(ordinal), "ordinal");
    entry.published = from_unix_milliseconds(required(parse_integer<int64_t>(published), "time"));
    entry.kind = required(parse_kind(kind), "kind");
    entry.mode = required(parse_integer<uint32_t>(mode, 8), "mode");
    entry.mtime = Time(Duration(required(parse_integer<int64_t>(mtime), "mtime")));
    entry.value.size = required(parse_integer<uint64_t>(size), "size");
    if (blob != kNoBlob) entry.value.blob = required(ObjectId::from_hex(blob), "blob id");
    if (!line.empty()) decode_extras(line, entry);
    if (entry.key.uuid() != uuid || !is_consistent(entry)) {
      throw Error(Fault::damaged, "the fields of " + uuid.text() + " contradict each other");
    }
    return entry;
  });
}

std::string encode_change(const Change& change) {
  Json json;
  json["key"] = change.key.stored_text();
  if (change.key.is_sealed()) json["name"] = to_base64url(change.key.name_box());
  json["action"] = kActionNames.at(static_cast<size_t>(change.action));
  if (change.base) json["base"] = encode_base(*change.base);
  if (change.condition) json["if"] = change.condition->revision ? Json(*change.condition->revision) : Json("absent");
  if (change.kind) json["kind"] = kind_name(*change.kind);
  if (change.value) json["value"] = Json::array({change.value->blob, change.value->size});
  if (change.append) json["append"] = to_base64url(*change.append);
  write_optional(json, "mode", change.mode);
  if (change.mtime) json["mtime"] = change.mtime->time_since_epoch().count();
  if (change.expires) json["expires"] = *change.expires ? Json(**change.expires) : Json();
  if (change.ttl) json["ttl"] = *change.ttl ? Json((*change.ttl)->count()) : Json();
  for (const auto& [name, value] : change.xattrs) json["xattrs"][name] = value ? Json(to_base64url(*value)) : Json();
  write_optional(json, "renamed_from", change.renamed_from);
  write_optional(json, "commit", change.commit);
  if (change.derived) json["derived"] = true;
  if (change.value) write_optional(json, "plain_size", change.value->plain_size);
  write_optional(json, "encrypt", change.encrypt);
  write_optional(json, "off", change.off);
  if (change.inherits_off) json["inherits_off"] = true;
  if (change.retired_serial != 0) json["retired_serial"] = change.retired_serial;
  write_optional(json, "grown_from", change.grown_from);
  if (change.erases_plaintext) json["erases_plaintext"] = true;
  return json.dump();
}

Change decode_change(std::string_view text) {
  return decoding("a queued write", [&] {
    const Json json = Json::parse(text);
    const auto* action = std::ranges::find(kActionNames, json.at("action").get<std::string>());
    if (action == kActionNames.end()) throw Error(Fault::damaged, "bad action");
    Change change(Key::parse(json.at("key").get<std::string>()),
                  static_cast<Change::Action>(action - kActionNames.begin()));
    for (const auto& [name, field] : json.get_ref<const Json::object_t&>()) {
      if (name == "base") change.base = decode_base(field);
      if (name == "if") change.condition = field.is_number() ? Condition{field.get<Revision>()} : Condition::absent();
      if (name == "kind") change.kind = required(parse_kind(field.get<std::string>()), "kind");
      if (name == "value") change.value = {field.at(0).get<ObjectId>(), field.at(1).get<uint64_t>()};
      if (name == "ttl") change.ttl.emplace();
      if (name == "ttl" && !field.is_null()) change.ttl->emplace(field.get<uint32_t>());
      if (name == "append") change.append = decode_bytes(field);
      if (name == "mtime") change.mtime = Time(Duration(field.get<int64_t>()));
      if (name == "expires")
        change.expires.emplace(field.is_null() ? std::optional<ExpiryDay>() : field.get<ExpiryDay>());
    }
    for (const auto& [name, value] : json.value("xattrs", Json::object_t())) {
      change.xattrs[name] = value.is_null() ? std::optional<std::string>() : decode_bytes(value);
    }
    read_optional(json, "mode", change.mode);
    read_optional(json, "renamed_from", change.renamed_from);
    read_optional(json, "commit", change.commit);
    change.derived = json.value("derived", false);
    if (json.contains("name")) change.key = change.key.with_name_box(decode_bytes(json["name"]));
    if (change.value) read_optional(json, "plain_size", change.value->plain_size);
    read_optional(json, "encrypt", change.encrypt);
    read_optional(json, "off", change.off);
    change.inherits_off = json.value("inherits_off", false);
    change.retired_serial = json.value("retired_serial", uint64_t{0});
    read_optional(json, "grown_from", change.grown_from);
    change.erases_plaintext = json.value("erases_plaintext", false);
    return change;
  });
}

}  // namespace gitkv
