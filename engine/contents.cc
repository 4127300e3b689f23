#include "engine/contents.h"

#include "engine/catalog.h"
#include "engine/crypto/values.h"
#include "engine/record/expiry.h"

namespace gitkv {

void Contents::require_readable(const Entry& entry) {
  if (entry.value.is_encrypted()) vault_.for_reading();
  policy_.require_genuine(entry);
}

bool Contents::check_write(const Key& key, std::optional<bool> encrypt) {
  if (!vault_.wrapped() && encrypt != true) return false;
  const std::optional<Entry> seen = state_.drafts.find(key.uuid());
  if (encrypt ? *encrypt : policy_.is_due(key, seen)) return vault_.for_writing() != nullptr;
  Change change(key);
  policy_.allow_plaintext(change, seen);
  return false;
}

Bytes Contents::open(const Entry& entry, Bytes stored) {
  require_readable(entry);
  if (!entry.value.is_encrypted()) return stored;
  try {
    return std::make_shared<const std::string>(
        crypto::decrypt_value(*vault_.for_reading(), entry.key, entry.value, *stored));
  } catch (const Error&) {
    vault_.for_writing();  // More likely than tampering, it is under a newer password than ours.
    throw;
  }
}

Bytes Contents::read(const Entry& entry, const Patience& patience) {
  if (entry.value.is_encrypted()) vault_.for_reading();
  if (std::optional<std::string> bytes = state_.drafts.read(entry))
    return open(entry, std::make_shared<const std::string>(std::move(*bytes)));
  return open(entry, values_.read(entry, patience));
}

void Contents::prepare(std::vector<Edit>& edits, Time time) {
  for (size_t at = 0; at < edits.size(); ++at) {
    for (Edit& more : consequences(edits[at].change)) edits.push_back(std::move(more));
    prepare(edits[at], time);
  }
}

void Contents::prepare(Edit& edit, Time time) {
  vault_.require_password_expected();
  Change& change = edit.change;
  change.key = sealing_.bind(std::move(change.key));
  const std::optional<Entry> seen = state_.drafts.find(change.key.uuid());
  // A sealed record that has no sealed mode is shut to other users.
  if (change.key.is_sealed() && !change.mode &&
      (change.action == Change::Action::replace || (change.writes_value() && !(seen && seen->exists())))) {
    change.mode = changed(std::nullopt, Change(change.key, Change::Action::replace), time).mode;
  }
  sealing_.seal(change);
  apply_default_ttl(change, seen, time);
  // Only here: what has been accepted must be queued, whatever other machines add meanwhile.
  if (!change.xattrs.empty()) check_xattr_size(changed(seen, change, time, Value()).xattrs);
  protect(edit, seen);
}

Edit Contents::arrival(const Record& record, const Key& to, const Patience& patience) {
  Edit edit{Change::copy_of(record, to), std::nullopt};
  Change& change = edit.change;
  change.renamed_from = record.key.uuid();
  const std::optional<Record> replaced = Catalog(state_.database, sealing_).find(to.uuid());
  if (replaced && replaced->is_record()) keep_expiry_of(*replaced, change, wall_time());
  if (!vault_.wrapped()) return edit;
  if (!record.is_record()) {
    if (record.encrypted || policy_.is_off(record)) change.encrypt = record.encrypted;
    return edit;
  }
  require_readable(record);
  change.encrypt = record.value.is_encrypted() || (replaced && policy_.is_due(to, replaced));
  if (!*change.encrypt) return edit;
  // Ciphertext is bound to its key, so it is made anew.
  change.erases_plaintext = record.value.is_plaintext();
  change.made_from = record.value;
  edit.set_value(read(record, patience));
  return edit;
}

void Contents::apply_default_ttl(Change& change, const std::optional<Entry>& seen, Time time) {
  const bool creates = change.writes_value() && !(seen && seen->is_present_on(ExpiryDay::of(time))) &&
                       !change.base.value_or(Base()).blob;
  if (!creates || change.expires || change.key.space() != Key::Space::record) return;
  for (Key& directory : directories_above(change.key)) {
    const std::optional<Record> made = state_.drafts.find(sealing_.bind(std::move(directory)).uuid());
    if (made && made->ttl) return set_ttl(change, *made->ttl, time);
  }
}

void Contents::protect(Edit& edit, const std::optional<Entry>& seen) {
  Change& change = edit.change;
  const bool is_present = seen && seen->is_present_on(ExpiryDay::of(wall_time()));
  const bool is_encrypted = is_present && seen->value.is_encrypted();
  if (change.encrypt == true || (is_encrypted && (change.writes_value() || change.action == Change::Action::remove)))
    vault_.for_writing();
  if (!change.renamed_from && !(is_present && seen->value.is_plaintext())) change.erases_plaintext = false;
  if (!vault_.wrapped()) return change.encrypt.reset();
  if (!(seen && seen->encrypted) && !vault_.is_sealed())
    change.retired_serial = crypto::next_serial(seen && seen->off ? seen->off->serial : 0);
  if (change.action == Change::Action::remove) {
    // After `rm` a name starts afresh, and after a rename it doesn't.
    const bool frees_name = is_encrypted && !std::exchange(change.encrypt, std::nullopt) &&
                            change.key.space() == Key::Space::record && !vault_.is_sealed() &&
                            policy_.is_in_plain_directory(change.key);
    if (frees_name) policy_.allow_plaintext(change, seen);
    return;
  }
  if (change.key.space() == Key::Space::directory) {
    if (change.encrypt == false) policy_.allow_plaintext(change, seen);
    return;
  }

  if (!change.writes_value()) {
    if (!change.encrypt || !is_present || (is_encrypted && *change.encrypt)) return change.encrypt.reset();
    if (!is_encrypted && !*change.encrypt) return policy_.allow_plaintext(change, seen);
    convert(edit, *seen);
  }
  if (!change.writes_plaintext()) return;
  if (change.encrypt ? *change.encrypt : policy_.is_due(change.key, seen)) {
    edit.content = crypto::encrypt_value(*vault_.for_writing(), change, edit.content.value().bytes);
    return;
  }
  // An append would land on ciphertext.
  if (is_encrypted && std::exchange(change.append, std::nullopt)) change.value = edit.content.value().value;
  policy_.allow_plaintext(change, seen);
}

void Contents::convert(Edit& edit, const Entry& seen) {
  Change& change = edit.change;
  edit.set_value(read(seen, {}));

  // As an append of nothing, it encrypts whatever another machine writes meanwhile, and doesn't replace that.
  if (*change.encrypt) change.grown_from = seen.value.content_size();
  if (!*change.encrypt && !change.expires) change.expires.emplace(seen.expires);
}

std::vector<Edit> Contents::consequences(const Change& change) {
  std::vector<Edit> edits;
  if (change.encrypt != true || !change.erases_plaintext || vault_.is_sealed()) return edits;
  const auto ask = [&](const Key& key, bool encrypt) {
    Change& added = edits.emplace_back(Edit{Change(key), std::nullopt}).change;
    added.erases_plaintext = added.encrypt.emplace(encrypt);
  };
  const Catalog catalog(state_.database, sealing_);
  if (change.key.space() == Key::Space::directory) {
    // The files that were plaintext by its leave stay so by their own.
    const std::string path = *change.key.string();
    catalog.scan(path.empty() ? "" : path + "/", [&](const Record& record) {
      if (!record.off && !record.encrypted && !policy_.is_due(record.key, record)) ask(record.key, false);
    });
  } else if (change.key.space() == Key::Space::record) {
    for (const Record& loser : catalog.conflicts()) {
      if (loser.value.is_plaintext() && loser.key.contested() == change.key) ask(loser.key, true);
    }
  }
  return edits;
}

}  // namespace gitkv
