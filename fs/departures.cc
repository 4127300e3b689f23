#include "fs/departures.h"

#include <algorithm>

namespace gitkv::fs {

void Departures::note(const Entry& entry) {
  constexpr size_t kRememberedMax = 256;
  take(entry.key.uuid());
  recent_.push_back({entry, now()});
  if (recent_.size() > kRememberedMax) recent_.pop_front();
}

std::optional<Entry> Departures::take(const Uuid& uuid) {
  constexpr std::chrono::seconds kSaveTimeMax{10};
  while (!recent_.empty() && now() - recent_.front().at > kSaveTimeMax) recent_.pop_front();
  const auto found = std::ranges::find(recent_, uuid, [](const Departure& each) { return each.entry.key.uuid(); });
  if (found == recent_.end()) return std::nullopt;
  const Entry entry = found->entry;
  recent_.erase(found);
  return entry;
}

}  // namespace gitkv::fs
