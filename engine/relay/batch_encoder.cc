#include <fmt/core.h>

#include <algorithm>

#include "engine/record/expiry.h"
#include "engine/record/json_value.h"
#include "engine/relay/batch.h"
#include "engine/relay/members.h"

namespace gitkv::relay {
namespace {

class ObjectWriter {
 public:
  void raw(std::string_view name, std::string_view json) {
    text_.append(text_.size() > 1 ? "," : "").append(json_quote(name)).append(":").append(json);
  }
  void text(std::string_view name, std::string_view value) { raw(name, json_quote(value)); }
  void number(std::string_view name, std::integral auto value) { raw(name, std::to_string(value)); }

  /// As text where that is possible and, but for a few bytes, no longer.
  void bytes(const std::string& name, std::string_view value) {
    constexpr size_t kSlack = 64;
    const std::string quoted = is_utf8(value) ? json_quote(value) : "";
    if (!quoted.empty() && quoted_size(quoted) <= value.size() / 3 * 4 + kSlack) return raw(name, quoted);
    text(name + "_base64", to_base64(value));
  }

  std::string finish() { return std::move(text_ += '}'); }

 private:
  std::string text_ = "{";
};

std::string array_of(const std::vector<std::string>& elements) {
  std::string text = "[";
  for (const std::string& element : elements) text.append(text.size() > 1 ? "," : "").append(element);
  return text += ']';
}

void write_id(const WriteId& id, ObjectWriter& object) {
  object.text("writer", id.writer);
  object.number("sequence", id.sequence);
}

std::string encode_base(const Base& base) {
  ObjectWriter object;
  if (base.revision != Revision()) object.number("revision", base.revision.number);
  if (base.blob) object.text("blob", base.blob.hex());
  if (base.expires) object.text("expires", day_text(*base.expires));
  if (base.ttl) object.number("ttl", base.ttl->count());
  return object.finish();
}

void write_value(const Value& value, const std::map<ObjectId, Bytes>& contents, ObjectWriter& object) {
  if (const auto carried = contents.find(value.blob); carried != contents.end())
    return object.bytes("value", *carried->second);
  object.text("blob", value.blob.hex());
  object.number("size", value.size);
}

void write_attributes(const Change& change, ObjectWriter& object) {
  if (change.kind) object.text("kind", kind_name(*change.kind));
  if (change.mode) object.number("mode", *change.mode);
  if (change.mtime) object.number("mtime", change.mtime->time_since_epoch().count());
  if (change.expires) object.raw("expires", *change.expires ? json_quote(day_text(**change.expires)) : "null");
  if (change.ttl) object.raw("ttl", *change.ttl ? std::to_string((*change.ttl)->count()) : "null");
  if (change.xattrs.empty()) return;
  ObjectWriter xattrs;
  for (const auto& [name, value] : change.xattrs) xattrs.raw(name, value ? json_quote(to_base64(*value)) : "null");
  object.raw("xattrs", xattrs.finish());
}

std::string encode_source(const Value& value) {
  ObjectWriter object;
  write_value(value, {}, object);
  if (value.plain_size) object.number("plain_size", *value.plain_size);
  return object.finish();
}

void write_encryption(const Change& change, ObjectWriter& object) {
  ObjectWriter encryption;
  if (change.key.is_sealed()) encryption.text("name", to_base64(change.key.name_box()));
  if (change.value && change.value->plain_size) encryption.number("plain_size", *change.value->plain_size);
  if (change.encrypt) encryption.raw("on", *change.encrypt ? "true" : "false");
  if (change.off) encryption.text("off", std::to_string(change.off->serial) + " " + to_base64(change.off->tag));
  if (change.inherits_off) encryption.raw("inherits_off", "true");
  if (change.retired_serial != 0) encryption.text("retired_serial", std::to_string(change.retired_serial));
  if (change.grown_from) encryption.number("grown_from", *change.grown_from);
  if (change.erases_plaintext) encryption.raw("erases_plaintext", "true");
  if (const std::string json = encryption.finish(); json != "{}") object.raw("encryption", json);
}

std::string encode(const Change& change, const std::map<ObjectId, Bytes>& contents) {
  ObjectWriter object;
  if (change.key.space() == Key::Space::record && !change.key.is_sealed()) {
    object.raw("key", change.key.text());
  } else {
    object.text("key_text", change.key.stored_text());
  }
  if (change.action != Change::Action::update) object.text("action", kActionNames.at(size_t(change.action)));
  if (const std::optional<Condition>& condition = change.condition)
    object.raw("if", condition->revision ? std::to_string(condition->revision->number) : R"("absent")");
  if (change.base) object.raw("base", encode_base(*change.base));
  if (change.value) write_value(*change.value, contents, object);
  if (change.append) object.bytes("append", *change.append);
  if (change.renamed_from) object.text("renamed_from", change.renamed_from->text());
  if (change.made_from) object.raw("made_from", encode_source(*change.made_from));
  if (change.derived) object.raw("derived", "true");
  write_attributes(change, object);
  write_encryption(change, object);
  return object.finish();
}

}  // namespace

std::optional<std::string> erasure_statement(const Write& write) {
  std::string keys;
  for (const Change& change : write.changes) {
    if (!change.erases_plaintext) continue;
    keys += " " + change.key.uuid().text();
    if (change.renamed_from) keys += "<" + change.renamed_from->text();
  }
  return keys.empty() ? std::optional<std::string>() : "erase " + write.id.writer + keys;
}

std::string encode_write(const RelayedWrite& write, const std::map<ObjectId, Bytes>& contents) {
  std::vector<std::string> changes;
  changes.reserve(write.changes.size());
  for (const Change& change : write.changes) changes.push_back(encode(change, contents));
  ObjectWriter object;
  write_id(write.id, object);
  if (write.time) object.number("time", unix_milliseconds(*write.time));
  if (write.signature) object.text("signature", to_base64(*write.signature));
  write.rejection ? object.raw("withdrawn", "true") : object.raw("changes", array_of(changes));
  return object.finish();
}

std::string encode_batch(const Batch& envelope, const std::vector<std::string>& encoded_writes) {
  ObjectWriter after;
  if (envelope.after) write_id(*envelope.after, after);
  ObjectWriter object;
  if (envelope.store) object.text("store", *envelope.store);
  if (envelope.seen) object.number("seen", envelope.seen->number);
  object.raw("after", envelope.after ? after.finish() : "null");
  object.raw("writes", array_of(encoded_writes));
  return object.finish();
}

size_t quoted_size(std::string_view json) {
  return json.size() + std::ranges::count(json, '"') + std::ranges::count(json, '\\');
}

}  // namespace gitkv::relay
