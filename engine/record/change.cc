#include "engine/record/change.h"

namespace gitkv {
namespace {

constexpr uint32_t kFileMode = 0644;
constexpr uint32_t kDirectoryMode = 0755;

template <typename Field>
void override_with(std::optional<Field>& field, const std::optional<Field>& later) {
  if (later) field = later;
}

}  // namespace

Base Base::of(const std::optional<Entry>& seen) {
  return seen ? Base{seen->revision, seen->value.blob, seen->expires, seen->ttl} : Base{};
}

Condition Condition::unchanged(const std::optional<Entry>& seen) {
  return seen && seen->exists() ? Condition{seen->revision} : absent();
}

Change Change::copy_of(const Entry& entry, Key key) {
  Change change(std::move(key), Action::replace);
  change.kind = entry.kind;
  if (entry.value.blob) change.value = entry.value;
  change.mode = entry.mode;
  change.mtime = entry.mtime;
  change.expires.emplace(entry.expires);
  change.ttl.emplace(entry.ttl);
  change.xattrs.insert(entry.xattrs.begin(), entry.xattrs.end());
  return change;
}

Change merge(Change earlier, Change later) {
  using enum Change::Action;
  // A change of attributes alone never saw the value, so its base says nothing about it.
  const bool earlier_saw_value = earlier.action != update || earlier.writes_value();
  later.base = earlier.base = earlier_saw_value ? earlier.base : later.base;
  later.erases_plaintext = earlier.erases_plaintext |= later.erases_plaintext;
  later.retired_serial = earlier.retired_serial = std::max(earlier.retired_serial, later.retired_serial);
  if (later.writes_plaintext() && !later.encrypt && earlier.encrypt == false) later.encrypt = false;
  if (earlier_saw_value && later.grown_from) later.grown_from = earlier.grown_from;
  if (later.action == replace && !later.renamed_from) later.renamed_from = earlier.renamed_from;
  if (later.action != update) return later;
  if (earlier.action == remove) {
    if (!later.writes_value()) return earlier;
    later.action = replace;
    return later;
  }
  if (later.value) {
    earlier.value = later.value;
    earlier.append = std::move(later.append);
    earlier.commit = later.commit;
    if (!later.grown_from) earlier.made_from = later.made_from;
    earlier.grown_from = later.grown_from;
  } else if (later.append) {
    earlier.append = std::move(earlier.append).value_or("") + *later.append;
  }
  if (later.encrypt || later.off || (later.value && later.value->is_encrypted())) {
    const bool had_off = earlier.off.has_value();
    earlier.encrypt = later.encrypt;
    earlier.off = later.off;
    earlier.inherits_off = later.inherits_off && (earlier.inherits_off || !had_off);
  }
  earlier.derived &= later.derived;
  override_with(earlier.kind, later.kind);
  override_with(earlier.mode, later.mode);
  override_with(earlier.mtime, later.mtime);
  if (later.writes_value() && earlier.ttl && *earlier.ttl) earlier.expires.reset();  // The ttl starts again.
  override_with(earlier.expires, later.expires);
  override_with(earlier.ttl, later.ttl);
  for (auto& [name, value] : later.xattrs) earlier.xattrs.insert_or_assign(name, std::move(value));
  return earlier;
}

namespace {

void change_expiry(const std::optional<Entry>& before, const Change& change, Time time, Entry& after) {
  if (!after.exists() && change.action == Change::Action::update && change.base && change.base->blob) {
    after.expires = change.base->expires;
    after.ttl = change.base->ttl;
  }
  after.ttl = change.ttl.value_or(after.ttl);
  const bool only_converts =
      change.value && change.grown_from && change.grown_from == change.value->plain_size && after.exists();
  if (after.ttl && change.writes_value() && !only_converts) after.expires = ExpiryDay::of(time + *after.ttl);
  after.expires = change.expires.value_or(after.expires);
  if (before)
    after.retired_day =
        std::max(before->retired_day, after.expires != before->expires ? before->expires : std::nullopt);
}

void change_encryption(const std::optional<Entry>& before, const Change& change, Entry& after) {
  if (before) {
    after.encrypted = before->encrypted;
    after.retired_serial = before->retired_serial;
    if (after.exists() == before->exists()) after.off = before->off;
  }
  if (change.encrypt == true || (change.value && change.value->is_encrypted())) {
    after.encrypted = true;
    after.off.reset();
    after.retired_serial = std::max(after.retired_serial, change.retired_serial);
  } else if (change.off && (!after.encrypted || change.encrypt == false) && !after.value.is_encrypted()) {
    after.encrypted = false;
    after.off = change.off;
  }
  if (before && before->off && !after.off) after.retired_serial = std::max(after.retired_serial, before->off->serial);
}

void note_derivation(const std::optional<Entry>& before, const Change& change, Entry& after) {
  after.derived = change.derived;
  if (change.derived && before) {
    after.original = before->original.value_or(Original{before->revision, before->value.blob});
  } else if (change.writes_value()) {
    after.original.reset();
  }
}

}  // namespace

Entry changed(const std::optional<Entry>& before, const Change& change, Time time,
              const std::optional<Value>& appended) {
  using enum Change::Action;
  const bool keeps = before && before->exists() && (change.action == update || change.action == check);
  Entry after = keeps ? *before : Entry(change.key);
  if (before) {
    after.revision = before->revision;
    after.ordinal = before->ordinal;
    after.published = before->published;
  }
  const bool creates = change.action == replace || (change.action == update && change.writes_value());
  if (keeps || creates || change.action == remove) change_expiry(before, change, time, after);
  note_derivation(before, change, after);
  if (!keeps && !creates) {
    change_encryption(before, change.action == remove && change.off ? change : Change(change.key), after);
    return after;
  }

  if (!keeps) {
    const bool is_directory = change.key.space() == Key::Space::directory;
    after.kind = is_directory ? Kind::directory : Kind::file;
    after.mode = is_directory ? kDirectoryMode : kFileMode;
  }
  if (change.writes_value()) {
    const Value value = change.append ? appended.value() : *change.value;
    if (value != after.value || change.commit) after.commit = change.commit;
    after.value = value;
    after.key = change.key;  // Sealed, it is then under the newest key too.
    const bool grows = keeps && (!change.value || change.grown_from);
    after.grown_since = grows ? after.grown_since.value_or(after.revision) : std::optional<Revision>();
  }
  after.kind = change.kind.value_or(after.kind);
  after.mode = change.mode.value_or(after.mode);
  after.mtime = change.mtime.value_or(after.mtime);
  after.renamed_from = change.renamed_from;
  change_encryption(before, change, after);
  for (const auto& [name, value] : change.xattrs) {
    if (value) {
      after.xattrs[name] = *value;
    } else {
      after.xattrs.erase(name);
    }
  }
  return after;
}

}  // namespace gitkv
