#include "engine/record/refs.h"

#include "engine/base/text.h"
#include "engine/record/commits.h"

namespace gitkv {
namespace {

constexpr std::string_view kBranches = "refs/heads/";
constexpr std::string_view kTags = "refs/tags/";

}  // namespace

std::string branch_name(const Uuid& uuid) { return std::string(kBranches) + uuid.text(); }

std::string tag_prefix(const Uuid& uuid) { return std::string(kTags) + uuid.text() + "-"; }

git::Refs refs_of(const std::optional<Entry>& entry, git::ObjectBuilder& objects) {
  if (!entry || !entry->is_record()) return {};
  const Key& key = entry->key;
  git::Refs refs;
  refs[branch_name(key.uuid())] =
      entry->commit ? *entry->commit : value_commit(objects, key.stored_text(), entry->value.blob);
  if (entry->expires)
    refs[tag_prefix(key.uuid()) + std::to_string(entry->expires->number)] = key_commit(objects, key.stored_text());
  return refs;
}

git::Refs refs_of(const std::optional<Entry>& entry) {
  git::ObjectBuilder ids;
  return refs_of(entry, ids);
}

std::optional<RecordRef> RecordRef::parse(std::string_view name) {
  if (name.starts_with(kBranches)) {
    const std::optional<Uuid> uuid = Uuid::parse(name.substr(kBranches.size()));
    return uuid ? RecordRef{*uuid, std::nullopt} : std::optional<RecordRef>();
  }
  if (!name.starts_with(kTags)) return std::nullopt;
  const std::optional<Uuid> uuid = Uuid::parse(name.substr(kTags.size(), Uuid::kTextSize));
  const auto day = parse_integer<uint32_t>(name.substr(name.rfind('-') + 1));
  if (!uuid || !day || name != tag_prefix(*uuid) + std::to_string(*day)) return std::nullopt;
  return RecordRef{*uuid, ExpiryDay{*day}};
}

}  // namespace gitkv
