#include "engine/publish/new_values.h"

#include <map>
#include <unordered_set>
#include <utility>

#include "engine/git/object_hash.h"
#include "engine/log/shard.h"

namespace gitkv::publish {
namespace {

bool suits_delta(const Value& value) { return value.size >= log::kWorthDeltaMin && !value.is_encrypted(); }

}  // namespace

std::vector<NewValue> new_values(const log::Applied& applied) {
  std::unordered_set<ObjectId, git::IdHash> known(applied.entries.size());
  for (const auto& [uuid, transition] : applied.transitions) {
    if (transition.before) known.insert(transition.before->value.blob);
  }
  std::vector<NewValue> values;
  std::map<Uuid, Value> latest;
  for (const Entry& entry : applied.entries) {
    Value base;
    if (suits_delta(entry.value)) {
      const std::optional<Entry>& before = applied.transitions.at(entry.key.uuid()).before;
      Value& last = latest.try_emplace(entry.key.uuid(), before ? before->value : Value()).first->second;
      base = std::exchange(last, entry.value);
    }
    if (entry.value.blob && known.insert(entry.value.blob).second)
      values.push_back({&entry, suits_delta(base) ? base : std::optional<Value>()});
  }
  return values;
}

std::vector<Value> pack_values(std::span<const NewValue> values, bool as_deltas, IndexState& index,
                               git::PackWriter& pack) {
  std::vector<Value> elsewhere;
  for (const auto& [entry, base] : values) {
    const Bytes bytes = index.read_if_here(entry->value);
    if (!bytes) {
      elsewhere.push_back(entry->value);
      continue;
    }
    const Bytes base_bytes = as_deltas && base ? index.read_if_near(*base) : nullptr;
    base_bytes ? pack.known_blob({entry->value.blob, *bytes}, {{base->blob, *base_bytes}})
               : pack.known_blob({entry->value.blob, *bytes});
  }
  return elsewhere;
}

}  // namespace gitkv::publish
