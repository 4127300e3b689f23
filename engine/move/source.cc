#include "engine/move/source.h"

#include <set>
#include "engine/move/retry.h"
#include "engine/record/refs.h"

namespace gitkv::move {

Source::Source(const Store& store, const Observer& watching)
    : observer(watching),
      parts(store.address(), {.state_root = store.state_directory().parent_path()}),
      depot(store.state_directory(), store.address()) {}

Snapshot Source::fetch(const Patience& patience) {
  Snapshot snapshot;
  retry(patience, [&] {
    snapshot = Snapshot::take(parts.follower, parts.remote, patience);
    depot.stock(parts.remote.address(), snapshot.refs, observer, patience);
  });
  return snapshot;
}

git::Refs Source::strangers_among(git::Refs refs, const Snapshot& snapshot, const Patience& patience) {
  refs = without_log(std::move(refs));
  if (refs.empty()) return {};
  std::set<ObjectId> known;
  for (const Object& object : depot.find(targets_of(refs), patience)) known.insert(object.id);
  std::erase_if(refs, [&](const auto& ref) { return known.contains(ref.second); });

  // No ref reaches the commits of a record's earlier versions, but they follow from the log.
  std::set<Uuid> records;
  for (const auto& [name, id] : refs) {
    if (const std::optional<RecordRef> record = RecordRef::parse(name)) records.insert(record->uuid);
  }
  if (records.empty()) return refs;
  log::Slice(parts.remote, snapshot.tip.commit, Revision(), {.past = true, .only = records}, patience)
      .for_each_entry([&](const Entry& entry) {
        for (const auto& [name, id] : refs_of(entry)) {
          if (git::target(refs, name) == id) refs.erase(name);
        }
      });
  return refs;
}

}  // namespace gitkv::move
