#include "engine/publish/hand_edits.h"

#include "engine/crypto/envelope.h"
#include "engine/record/commits.h"
#include "engine/record/refs.h"

namespace gitkv::publish {
namespace {

/// Holds the commit at which a branch with a UUID's name was found not to be a record.
std::string foreign_note(const Uuid& uuid) { return "not a record " + uuid.text(); }

const git::Refs& refs_in(const RecordRefs& listed, const Uuid& uuid) {
  static const git::Refs none;
  const auto found = listed.find(uuid);
  return found == listed.end() ? none : found->second;
}

/// Gives the change what the header of its value says, if that is ciphertext.
void describe_ciphertext(std::string_view bytes, Change& change) {
  const std::optional<crypto::Envelope> envelope = crypto::Envelope::parse(bytes);
  if (!envelope) return;
  change.value->plain_size = envelope->plain_size();
  if (!envelope->name_box.empty()) change.key = change.key.with_name_box(std::string(envelope->name_box));
}

/// Of several tags the latest wins. Those that a record has had before, or that would expire it at once, are left over
/// from an old clone.
std::optional<ExpiryDay> expiry_by_tags(const git::Refs& actual, const std::optional<Entry>& logged) {
  const bool is_known = logged && logged->is_record();
  std::optional<ExpiryDay> latest;
  bool any_stale = false;
  for (const auto& [name, id] : actual) {
    const std::optional<ExpiryDay> day = RecordRef::parse(name)->day;
    if (!day) continue;
    const bool is_current = is_known && day == logged->expires;
    const bool is_stale =
        !is_current && logged && (day <= logged->retired_day || (is_known && *day < ExpiryDay::of(wall_time())));
    any_stale |= is_stale;
    if (!is_stale) latest = std::max(latest, day);
  }
  return !latest && any_stale && is_known ? logged->expires : latest;
}

}  // namespace

std::set<Uuid> HandEdits::suspects(const RecordRefs& listed) {
  std::set<Uuid> found;
  std::set<Uuid> known;
  state_.index.for_each_published([&](const Entry& entry) {
    const Uuid& uuid = *known.insert(known.end(), entry.key.uuid());
    if (differs(entry, uuid, refs_in(listed, uuid))) found.insert(uuid);
  });
  for (const auto& [uuid, actual] : listed) {
    if (!known.contains(uuid) && differs(std::nullopt, uuid, actual)) found.insert(uuid);
  }
  return found;
}

bool HandEdits::differs(const std::optional<Entry>& logged, const Uuid& uuid, const git::Refs& actual) {
  if (logged && logged->is_record()) return actual != refs_of(logged);
  const ObjectId branch = git::target(actual, branch_name(uuid));
  if (!branch) return logged && !actual.empty();
  return state_.notes.get(foreign_note(uuid)) != branch.hex();
}

Proposal HandEdits::propose(const std::set<Uuid>& records, const RecordRefs& listed, const Patience& patience) {
  Proposal proposal;
  std::multimap<ObjectId, Uuid> moved;
  for (const Uuid& uuid : records) {
    const std::optional<Entry> logged = state_.index.published(uuid);
    const git::Refs& actual = refs_in(listed, uuid);
    // A tag without its branch would stand in the way of the record's own.
    const bool has_only_tags = !actual.empty() && !actual.contains(branch_name(uuid));
    if (!has_only_tags && !differs(logged, uuid, actual)) continue;
    proposal.actual_refs[uuid] = actual;
    const ObjectId branch = git::target(actual, branch_name(uuid));
    if (branch && branch != git::target(refs_of(logged), branch_name(uuid))) moved.emplace(branch, uuid);
  }
  const std::map<Uuid, std::optional<Change>> found = read_records(moved, patience);

  std::erase_if(proposal.actual_refs, [&](const auto& record) {
    const auto& [uuid, actual] = record;
    const std::optional<Entry> logged = state_.index.published(uuid);
    const bool was_record = logged && logged->is_record();
    const ObjectId branch = git::target(actual, branch_name(uuid));
    std::optional<Change> change;
    if (was_record && branch == git::target(refs_of(logged), branch_name(uuid))) {
      change.emplace(logged->key);
    } else if (branch) {
      // What the repository has lost may come back, and the log still has the version before.
      if (!found.contains(uuid)) return true;
      change = found.at(uuid);
    }
    if (change && logged && !change->key.is_sealed()) change->key = logged->key;
    if (change) change->expires.emplace(expiry_by_tags(actual, logged));
    if (!change && was_record) change.emplace(logged->key, Change::Action::remove);
    if (change && was_record) change->base = Base::of(logged);
    if (change && was_record && change->expires && *change->expires != logged->expires) change->ttl.emplace();
    if (change) proposal.writes.push_back({{}, {*change}});
    return !change && branch;
  });
  return proposal;
}

std::map<Uuid, std::optional<Change>> HandEdits::read_records(const std::multimap<ObjectId, Uuid>& branches,
                                                              const Patience& patience) {
  git::Fetch fetch{.without_parents = true};
  for (auto at = branches.begin(); at != branches.end(); at = branches.upper_bound(at->first))
    fetch.wants.push_back(at->first);
  std::map<Uuid, std::optional<Change>> found;
  const auto note = [&](ObjectId commit, const git::PackReader* pack) {
    for (auto [at, end] = branches.equal_range(commit); at != end; ++at) {
      const Uuid& uuid = at->second;
      found[uuid] = pack != nullptr ? read_record(*pack, commit, uuid) : std::nullopt;
      if (!found[uuid]) state_.notes.set(foreign_note(uuid), commit.hex());
    }
  };
  const auto take = [&](const std::vector<ObjectId>& commits, const git::PackReader& pack) {
    for (const ObjectId& commit : commits) note(commit, &pack);
  };
  const auto lose = [&](ObjectId commit, const Error& error) {
    if (error.fault() == Fault::damaged) note(commit, nullptr);
  };
  git::fetch_apart(remote_, fetch, take, lose, patience);
  return found;
}

std::optional<Change> HandEdits::read_record(const git::PackReader& pack, ObjectId commit, const Uuid& uuid) {
  const std::optional<ObjectId> key_blob = pack.file(commit, kKeyFile);
  const std::optional<ObjectId> value_blob = pack.file(commit, kValueFile);
  std::optional<Key> key;
  try {
    if (key_blob && value_blob) key = Key::from_json(pack.blob(*key_blob, 16 * kKeyBytesMax));
  } catch (const Error& error) {
    if (error.fault() == Fault::io) throw;
  }
  const std::optional<uint64_t> size = key ? pack.blob_size(*value_blob) : std::nullopt;
  if (!size || *size > kStoredBytesMax || key->uuid() != uuid) return std::nullopt;

  Change change(*key);
  change.kind = Kind::file;
  change.value = {*value_blob, *size};
  change.mtime = wall_time();
  if (state_.safeguards.keys()) describe_ciphertext(pack.blob(*value_blob, *size), change);
  if (change.value->content_size() > kValueBytesMax) return std::nullopt;
  if (git::ObjectBuilder ids; commit != value_commit(ids, key->text(), *value_blob)) change.commit = commit;
  return change;
}

}  // namespace gitkv::publish
