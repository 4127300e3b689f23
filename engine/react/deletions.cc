#include "engine/react/deletions.h"

namespace gitkv::react {
namespace {

/// `gone` is a deletion, or has expired.
bool predates(const Entry& version, const Entry& gone) {
  return gone.expires ? ExpiryDay::of(version.published) <= *gone.expires : version.place() < gone.place();
}

}  // namespace

bool Deletions::severs(const Document& referrer, const Reference& reference, Document& target,
                       const Patience& patience) {
  if (!target.entry) return false;
  const Entry& gone = *target.entry;
  if (predates(*referrer.entry, gone)) return true;
  const std::tuple link{&referrer, &reference, &target};
  if (const auto known = dangling_.find(link); known != dangling_.end() && known->second == gone.revision) return false;

  const std::vector<Entry> versions = store_.history(patience).versions(referrer.entry->key.uuid());
  for (auto version = versions.rbegin(); version != versions.rend(); ++version) {
    if (version->place() >= referrer.entry->place()) continue;
    if (!version->exists() && (version == versions.rbegin() || !departures_.is_save(*version, *std::prev(version))))
      break;
    const Content content = read_content(store_, *version, patience);
    if (!content.value) continue;  // It was broken for a while.
    if (!graph_.named_in(&*content.value, reference.field, *reference.to).contains(&target)) break;
    if (predates(*version, gone)) return true;
  }
  dangling_[link] = gone.revision;
  return false;
}

}  // namespace gitkv::react
