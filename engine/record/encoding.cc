#include "engine/record/encoding.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/record/json_fields.h"

namespace gitkv {
namespace {

constexpr std::string_view kNoBlob = "-";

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

Entry decode_entry(std::string_view line) {
  return decoding("an entry of the log", [&] {
    std::array<std::string_view, 10> fields;
    for (std::string_view& field : fields) field = take_until(line, '\t');
    const auto& [uuid_text, revision, ordinal, published, kind, mode, mtime, size, blob, key] = fields;

    const Uuid uuid = required(Uuid::parse(uuid_text), "UUID");
    Entry entry(Key::parse(key));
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

}  // namespace gitkv
