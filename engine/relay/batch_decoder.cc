#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <limits>
#include <utility>

#include "engine/record/expiry.h"
#include "engine/relay/batch.h"
#include "engine/relay/members.h"

namespace gitkv::relay {
namespace {

using Action = Change::Action;

/// The most that JavaScript counts exactly.
constexpr int64_t kCountMax = (int64_t{1} << 53) - 1;
/// A key's 128 levels, and those around it.
constexpr size_t kDepthMax = 128 + 5;

JsonValue parse(std::string_view text) {
  constexpr size_t kItemsMax = 40 * kBatchChangesMax;
  if (text.size() > kBatchBytesMax || JsonShape::of(text).items > kItemsMax) {
    throw Error(Fault::too_large, fmt::format("the batch is over the limit of {} MiB and {} JSON values; split it",
                                              kBatchBytesMax >> 20, kItemsMax));
  }
  try {
    return JsonValue::parse(text, kDepthMax);
  } catch (const Error&) {
    throw Error(Fault::invalid,
                "bad batch: it must be one JSON value in UTF-8, with no member repeated; `jq .` shows most mistakes");
  }
}

std::optional<std::string> parse_writer(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  if (text.size() < 8 || text.size() > 64 || !std::ranges::all_of(text, is_plain)) return std::nullopt;
  return std::string(text);
}

std::optional<std::string> read_writer(const Members& members) {
  return members.parsed("writer", "8 to 64 random letters, digits, dashes or underscores", parse_writer);
}

WriteId read_id(const Members& members, const std::optional<std::string>& default_writer) {
  const std::optional<std::string> writer = read_writer(members);
  const std::optional<int64_t> sequence = members.number("sequence", 1, kCountMax);
  if (!(writer || default_writer) || !sequence) throw members.fault(R"(it needs a "writer" and a "sequence")");
  return {writer ? *writer : *default_writer, static_cast<uint64_t>(*sequence)};
}

std::optional<Revision> read_revision(const Members& members, std::string_view name) {
  const std::optional<int64_t> number = members.number(name, 0, kCountMax);
  return number ? Revision{static_cast<uint64_t>(*number)} : std::optional<Revision>();
}

std::optional<ObjectId> read_blob(const Members& members) {
  return members.parsed("blob", "40 hex digits", ObjectId::from_hex);
}

std::optional<ExpiryDay> read_day(const Members& members) {
  if (members.is_null("expires")) return std::nullopt;
  const auto date = members.parsed("expires", "a date such as 2027-03-01, or null", parse_date);
  return date ? ExpiryDay::of(*date) : std::optional<ExpiryDay>();
}

/// `least` is 0 for a directory, where that means that new files persist.
std::optional<std::chrono::seconds> read_ttl(const Members& members, std::chrono::seconds least) {
  constexpr std::chrono::seconds kMost = std::chrono::days(36'525);
  const auto count = members.is_null("ttl") ? std::nullopt : members.number("ttl", least.count(), kMost.count());
  return count ? std::chrono::seconds(*count) : std::optional<std::chrono::seconds>();
}

Key read_key(const Members& members) {
  const JsonValue* json = members.find("key");
  const std::optional<std::string_view> text = members.text("key_text");
  if ((json != nullptr) == text.has_value()) throw members.fault(R"(it needs either a "key" or a "key_text")");
  try {
    if (text) return Key::parse(*text);
    return json->type == JsonValue::Type::string ? Key::from_string(json->text) : Key::from_json(json->dump());
  } catch (const Error&) {
    throw members.fault(fmt::format("its key is over {} bytes, or has no canonical form", kKeyBytesMax));
  }
}

Action read_action(const Members& members) {
  const auto* name = std::ranges::find(kActionNames, members.text("action").value_or(kActionNames.front()));
  if (name == kActionNames.end()) throw members.wants("action", "update, replace, remove or check");
  return static_cast<Action>(name - kActionNames.begin());
}

std::optional<Condition> read_condition(const Members& members) {
  const JsonValue* given = members.find("if");
  if (given == nullptr) return std::nullopt;
  if (given->type == JsonValue::Type::number) return Condition{read_revision(members, "if")};
  if (given->text != "absent") throw members.wants("if", R"(a revision or "absent")");
  return Condition::absent();
}

Base read_base(const JsonValue& json, const std::string& place) {
  const Members members(json, place + ", base", {"revision", "blob", "expires", "ttl"});
  return {read_revision(members, "revision").value_or(Revision()), read_blob(members).value_or(ObjectId()),
          read_day(members), read_ttl(members, {})};
}

Value read_source(const JsonValue& json, const std::string& place) {
  const Members members(json, place + ", made_from", {"blob", "size", "plain_size"});
  Value value{read_blob(members).value_or(ObjectId()),
              static_cast<uint64_t>(members.number("size", 0, kStoredBytesMax).value_or(0))};
  if (const auto size = members.number("plain_size", 0, kValueBytesMax))
    value.plain_size = static_cast<uint32_t>(*size);
  return value;
}

void read_value(const Members& members, Change& change, Batch& batch) {
  std::optional<std::string> bytes = members.bytes("value");
  const std::optional<ObjectId> blob = read_blob(members);
  const std::optional<int64_t> size = members.number("size", 0, kStoredBytesMax);
  if (blob.has_value() != size.has_value() || (blob && (bytes || !*blob)))
    throw members.fault(R"("blob" and "size" go together, in place of "value")");
  if (blob) change.value = {*blob, static_cast<uint64_t>(*size)};
  if (bytes) {
    change.value = Value::of(*bytes);
    batch.contents[change.value->blob] = std::make_shared<const std::string>(std::move(*bytes));
  }
  change.append = members.bytes("append");
}

void read_xattrs(const Members& members, Change& change) {
  const JsonValue* xattrs = members.find("xattrs");
  if (xattrs == nullptr) return;
  const auto fault = [&] { return members.wants("xattrs", "an object of user.* names, each with base64 or null"); };
  if (xattrs->type != JsonValue::Type::object) throw fault();
  for (const JsonValue& xattr : xattrs->children) {
    const auto value = xattr.type == JsonValue::Type::string ? from_base64(xattr.text) : std::nullopt;
    if (!is_storable_xattr(xattr.name) || (!value && xattr.type != JsonValue::Type::null)) throw fault();
    change.xattrs[xattr.name] = value;
  }
}

void read_attributes(const Members& members, Change& change) {
  using Limits = std::numeric_limits<int64_t>;
  const bool is_record = change.key.space() == Key::Space::record;
  change.kind = members.parsed("kind", "file, symlink or directory", parse_kind);
  if (const auto mode = members.number("mode", 0, 07777)) change.mode = static_cast<uint32_t>(*mode);
  if (const auto mtime = members.number("mtime", Limits::min(), Limits::max())) change.mtime = Time(Duration(*mtime));
  if (!change.mtime && !change.base && change.writes_value()) change.mtime = wall_time();
  if (members.find("ttl") != nullptr) change.ttl = read_ttl(members, std::chrono::days(is_record ? 1 : 0));
  if (change.ttl && is_record && !change.base)
    set_ttl(change, change.ttl->value_or(std::chrono::seconds()), wall_time());
  if (members.find("expires") != nullptr) change.expires = read_day(members);
  read_xattrs(members, change);
}

std::optional<std::string> parse_box(std::string_view text) {
  constexpr size_t kBoxBytesMax = 16 * kKeyBytesMax;
  return text.size() <= kBoxBytesMax ? from_base64(text) : std::nullopt;
}

std::optional<Signature> parse_signature(std::string_view text) {
  const std::optional<uint64_t> serial = parse_integer<uint64_t>(take_until(text, ' '));
  const std::optional<std::string> tag = parse_box(text);
  return serial && tag ? Signature{*serial, *tag} : std::optional<Signature>();
}

/// Only readers, who have the password, can tell whether any of this is genuine.
void read_encryption(const JsonValue& json, const std::string& place, Change& change) {
  const Members members(
      json, place + ", encryption",
      {"name", "plain_size", "on", "off", "inherits_off", "retired_serial", "grown_from", "erases_plaintext"});
  if (const auto name = members.parsed("name", "base64", parse_box)) change.key = change.key.with_name_box(*name);
  if (const auto size = members.number("plain_size", 0, static_cast<int64_t>(change.value.value_or(Value()).size))) {
    if (!change.value) throw members.fault(R"("plain_size" needs a value)");
    change.value->plain_size = static_cast<uint32_t>(*size);
  }
  change.encrypt = members.flag("on");
  change.off = members.parsed("off", "a serial number and base64", parse_signature);
  change.inherits_off = members.flag("inherits_off").value_or(false);
  const auto parse_serial = [](std::string_view text) { return parse_integer<uint64_t>(text); };
  change.retired_serial = members.parsed("retired_serial", "a number in a string", parse_serial).value_or(0);
  if (const auto size = members.number("grown_from", 0, kValueBytesMax))
    change.grown_from = static_cast<uint32_t>(*size);
  change.erases_plaintext = members.flag("erases_plaintext").value_or(false);
}

/// An entry whose fields contradict each other would keep every reader out of the store.
void require_consistent(const Members& members, const Change& change) {
  const bool sets = change.action == Action::update || change.action == Action::replace;
  if (change.action == Action::check && !change.condition) throw members.fault(R"(a check needs an "if")");
  if (!sets && change.writes_value()) throw members.fault("a remove or a check takes no value");
  switch (change.key.space()) {
    case Key::Space::record:
      if (change.kind && change.kind != Kind::file && change.kind != Kind::symlink)
        throw members.wants("kind", "file or symlink");
      if (change.action == Action::replace && !change.writes_value()) throw members.fault("a replace needs a value");
      return;
    case Key::Space::directory:
      if (change.writes_value() || change.kind.value_or(Kind::directory) != Kind::directory)
        throw members.fault("a directory has no value, and is of no other kind");
      return;
    case Key::Space::conflict:
      if (sets) throw members.fault("a conflict can only be removed");
  }
}

Change read_change(const JsonValue& json, const std::string& place, Batch& batch) {
  const Members members(json, place,
                        {"key",           "key_text",     "action",  "if",   "value",   "value_base64", "append",
                         "append_base64", "ttl",          "expires", "kind", "mode",    "mtime",        "xattrs",
                         "base",          "renamed_from", "blob",    "size", "derived", "encryption",   "made_from"});
  Change change(read_key(members), read_action(members));
  change.condition = read_condition(members);
  if (const JsonValue* base = members.find("base")) change.base = read_base(*base, place);
  change.renamed_from = members.parsed("renamed_from", "a UUID", Uuid::parse);
  if (const JsonValue* source = members.find("made_from")) change.made_from = read_source(*source, place);
  read_value(members, change, batch);
  read_attributes(members, change);
  change.derived = members.flag("derived").value_or(false);
  if (const JsonValue* encryption = members.find("encryption")) read_encryption(*encryption, place, change);
  if (change.value) check_value_size(change.value->content_size());
  require_consistent(members, change);
  return change;
}

void read_writes(const Members& top, Batch& batch) {
  const std::optional<std::string> default_writer = read_writer(top);
  std::map<std::string, uint64_t> last_sequence;
  size_t changes = 0;
  for (const JsonValue& json : top.list("writes")) {
    const Members members(json, fmt::format("write {}", batch.writes.size() + 1),
                          {"writer", "sequence", "time", "signature", "changes", "withdrawn"});
    RelayedWrite write{{read_id(members, default_writer), {}}};
    if (write.id.sequence <= std::exchange(last_sequence[write.id.writer], write.id.sequence))
      throw members.wants("sequence", "greater than that of the writer's write before it");
    if (const auto time = members.number("time", 0, unix_milliseconds(Time::max()) - 1))
      write.time = from_unix_milliseconds(*time);
    write.signature = members.parsed("signature", "base64", parse_box);
    if (members.flag("withdrawn") == true) {
      if (members.find("changes") != nullptr) throw members.fault("a withdrawn write has no changes");
      write.rejection = kWithdrawal;
      batch.writes.push_back(std::move(write));
      continue;
    }
    if ((changes += members.list("changes").size()) > kBatchChangesMax)
      throw Error(Fault::too_large, fmt::format("the batch has over {} changes; split it", kBatchChangesMax));
    for (const JsonValue& change : members.list("changes")) {
      write.changes.push_back(
          read_change(change, fmt::format("{}, change {}", members.place(), write.changes.size() + 1), batch));
    }
    batch.writes.push_back(std::move(write));
  }
}

}  // namespace

Batch decode_batch(std::string_view text) {
  const JsonValue json = parse(text);
  const Members top(json, "", {"writer", "writes", "after", "store", "seen"});
  Batch batch{.seen = read_revision(top, "seen")};
  if (const auto store = top.text("store")) batch.store = *store;
  read_writes(top, batch);

  const WriteId& first = batch.writes.front().id;
  const JsonValue* after = top.find("after");
  if (after == nullptr && first.sequence > 1) batch.after = {first.writer, first.sequence - 1};
  if (after != nullptr && !top.is_null("after"))
    batch.after = read_id(Members(*after, "after", {"writer", "sequence"}), first.writer);
  return batch;
}

}  // namespace gitkv::relay
