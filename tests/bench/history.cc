// Gives a new, empty, packed store a long past, far sooner than as many pushes would.
//
// usage: bench-history REPOSITORY KEYS REVISIONS
//
// Revision N sets the key "key-M", where M is N modulo KEYS, to the text of N. The last was published just now, and
// each is a millisecond after the one before. The runs shrink by thirds, as merging leaves them.

#include <cstdio>
#include <vector>

#include "engine/git/pack_writer.h"
#include "engine/log/revision_writer.h"
#include "engine/log/slice.h"

namespace {

using namespace gitkv;

log::History history_of(Revision first, Revision last, const std::vector<Key>& keys, Time origin,
                        git::ObjectBuilder& objects) {
  log::History history{.first = first};
  for (Revision revision = first; revision <= last; revision = revision.next()) {
    const std::string text = std::to_string(revision.number);
    Entry& entry = history.entries.emplace_back(keys[revision.number % keys.size()]);
    entry.kind = Kind::file;
    entry.mode = 0644;
    entry.revision = revision;
    entry.published = entry.mtime = history.times.emplace_back(origin + std::chrono::milliseconds(revision.number));
    entry.value = {objects.blob(text), text.size()};
  }
  return history;
}

void write_past(git::Remote& remote, size_t key_count, uint64_t revisions) {
  std::vector<Key> keys;
  for (size_t number = 0; number < key_count; ++number)
    keys.push_back(Key::from_string("key-" + std::to_string(number)));
  const git::Refs refs = remote.list_refs({log::kLogRef}, {});
  log::Head head = log::Slice(remote, git::target(refs, log::kLogRef), Revision(), {}, {}).tip().head;
  const Time origin = head.time - std::chrono::milliseconds(revisions);

  git::PackWriter pack;
  std::vector<ObjectId> run_commits;
  while (head.checkpoint().number < revisions) {
    const uint64_t left = revisions - head.checkpoint().number;
    const Revision last{revisions - (left > 2 * log::TailLimit().revisions ? left * 2 / 3 : 0)};
    head.runs.push_back(log::write_run(history_of(head.checkpoint().next(), last, keys, origin, pack), pack));
    run_commits.push_back(head.runs.back().commit);
  }
  head.revision = {revisions};
  head.leapt_from = origin;
  head.totals = {.records = key_count};
  for (size_t back = 0; back < key_count; ++back) head.totals.bytes += std::to_string(revisions - back).size();
  const int64_t date = log::commit_date(head.revision);
  head.keep = pack.commit(pack.tree({}), run_commits, date, "");
  const ObjectId tip = pack.commit(pack.tree({{log::kHeadFile, pack.blob(log::encode_head(head))}}), {}, date, "");

  std::vector<git::RefUpdate> updates;
  git::add_updates(refs, {{log::kKeepRef, head.keep}, {log::kLogRef, tip}, {log::kAppliedRef, tip}}, updates);
  if (const auto refusal = remote.push(updates, pack.finish(), {})) throw Error(Fault::refused, *refusal);
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return 2;
  try {
    git::Remote remote(Address::parse(arguments[1]), std::filesystem::temp_directory_path());
    write_past(remote, std::stoul(arguments[2]), std::stoul(arguments[3]));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench-history: %s\n", error.what());
    return 1;
  }
}
