// The methods of Store that change its settings and its password.

#include "engine/parts.h"
#include "engine/publish/layout_change.h"
#include "engine/settings.h"

namespace gitkv {
namespace {

/// What was plaintext before the first password stays so, and now needs a signature for that.
std::vector<Write> sign_existing(const crypto::Keyring& keys, local::Index& index) {
  std::vector<Write> writes;
  index.for_each_published([&](const Entry& entry) {
    if (!entry.is_record()) return;
    Change change(entry.key);
    change.base = Base::of(entry);
    change.off = crypto::Policy::sign_off(keys, entry.key.uuid(), 0);
    writes.push_back({{}, {std::move(change)}});
  });
  return writes;
}

void require_never_used(const log::Head& head, local::Index& index) {
  bool is_used = head.keys || head.epoch != Revision();
  index.for_each_published([&](const Entry& /*entry*/) { is_used = true; });
  if (is_used)
    throw Error(Fault::exists, "only a new store can be sealed; make one, and `gitkv import` this one's export");
}

}  // namespace

std::string Store::setting(std::string_view name) {
  const Setting& setting = Setting::named(name);
  const std::optional<log::Head> head = parts_->roster.shown_head();
  return head && head->settings.contains(setting.name) ? head->settings.at(setting.name) : setting.initial;
}

void Store::configure(std::string_view name, std::string_view value, const Patience& patience) {
  require_writable();
  const std::map<std::string, std::string> changes{{std::string(name), Setting::named(name).normalize(value)}};
  const auto propose = [&](log::Head head) {
    parts_->vault.require_password_expected();
    publish::Proposal proposal{.settings = changes};
    head.settings[changes.begin()->first] = changes.begin()->second;
    if (head.keys) proposal.settings_signature = crypto::Vault::sign_settings(*parts_->vault.for_writing(), head);
    return proposal;
  };
  if (name == log::kLayoutSetting) {
    parts_->scan_refs(patience);
    publish::change_layout(changes.begin()->second == "packed", propose, parts_->publisher, parts_->state.index,
                           address(), patience);
  } else {
    parts_->publisher.revise(propose, patience);
  }
  parts_->vault.check(parts_->state.index.position().value().head);  // From now on, no older settings pass.
}

Store::Protection Store::protection() {
  const auto keys = parts_->vault.wrapped();
  if (!keys) return Protection::none;
  return keys->sealed ? Protection::sealed : Protection::password;
}

bool Store::unlock() {
  parts_->vault.require_password_expected();
  return parts_->vault.available() != nullptr;
}

void Store::set_password(std::string_view password, bool seal, const Patience& patience) {
  require_writable();
  await_drafts();
  publish(patience);
  parts_->scan_refs(patience);
  crypto::Keyring keys;
  parts_->publisher.revise(
      [&](const log::Head& head) {
        if (seal) require_never_used(head, parts_->state.index);
        keys = head.keys ? *parts_->vault.for_writing() : crypto::Keyring();
        if (head.keys) parts_->vault.check(head);
        publish::Proposal proposal{
            .keys = keys.renew(head.keys.value_or(crypto::WrappedKeys{seal, head.revision.next()}), password)};
        proposal.settings_signature = crypto::Vault::sign_settings(keys, head);
        if (!head.keys) proposal.writes = sign_existing(keys, parts_->state.index);
        return proposal;
      },
      patience);
  parts_->vault.adopt(std::move(keys));
}

uint64_t Store::rekey(const Patience& patience) {
  std::vector<Record> records = present().conflicts();
  present().scan_with_directories("", [&](const Record& record) { records.push_back(record); });
  std::erase_if(records, [](const Record& record) { return !record.value.is_encrypted() && !record.key.is_sealed(); });
  uint64_t count = 0;
  for_each_value(records, patience, [&](const Record& record, const Bytes& bytes) {
    Edit edit{Change(record.key), std::nullopt};
    Change& change = edit.change;
    change.base = Base::of(record);
    if (bytes) {
      edit.set_value(bytes);
      change.grown_from = bytes->size();
      change.encrypt = true;
    }
    if (record.key.is_sealed()) {
      change.mode = record.mode;
      change.xattrs.insert(record.xattrs.begin(), record.xattrs.end());
    }
    write({std::move(edit)});
    count += record.is_record() ? 1 : 0;
  });
  return count;
}

void Store::require_readable(const Entry& entry) { parts_->contents.require_readable(entry); }

bool Store::check_write(const Key& key, std::optional<bool> encrypt) {
  return parts_->contents.check_write(key, encrypt);
}

}  // namespace gitkv
