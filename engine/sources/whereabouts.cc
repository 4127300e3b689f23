#include "engine/sources/whereabouts.h"

#include "engine/record/refs.h"

namespace gitkv::sources {
namespace {

bool may_last(const Entry& entry) {
  return entry.is_record() && !entry.expires && !entry.encrypted && !entry.value.is_encrypted();
}

}  // namespace

Whereabouts Whereabouts::of(const Entry& entry, const std::optional<log::Head>& head, local::Index& index) {
  if (!entry.is_record() || (head && head->is_packed())) return {};
  const Uuid& uuid = entry.key.uuid();
  const auto commit_of = [&](const Entry& version) { return refs_of(version).at(branch_name(uuid)); };
  // With no index, the entry has come straight from the log, and the settings are unknown.
  if (!head) return {commit_of(entry)};

  const std::optional<Entry> shown = index.find(uuid);
  const std::optional<Entry> stored = index.last_change(uuid) == 0 ? shown : index.published(uuid);
  if (!shown || !stored || !stored->is_record() || stored->value != entry.value) return {};
  const bool is_logged = stored->revision != Revision() && stored->revision <= head->revision;
  const bool is_lasting = is_logged && may_last(*stored) && may_last(*shown) && !head->retention().span;
  return {commit_of(*stored), is_lasting ? stored->revision : std::optional<Revision>(), head->revision};
}

}  // namespace gitkv::sources
