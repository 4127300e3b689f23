#include "engine/sources/mirror.h"

#include <fmt/core.h>

#include <future>

#include "engine/git/pack_writer.h"
#include "engine/log/revision_writer.h"

namespace gitkv::sources {
namespace {

constexpr std::string_view kLogBranch = std::string_view(log::kLogRef).substr(std::string_view("refs/heads/").size());
constexpr const char* kManifestFile = "manifest.json";
constexpr uint64_t kHeadBytesMax = 4 << 20;
/// Far more than any writer lets a tail grow to.
constexpr size_t kTailRevisionsMax = 4096;
constexpr size_t kRequestsAtOnce = 8;

}  // namespace

std::optional<std::vector<Sighting>> Mirror::look(const std::optional<log::Position>& known, const Patience& patience) {
  std::vector<Sighting> sightings;
  const std::optional<ObjectId> commit = source_.is_gateway() ? source_.log_commit(patience) : std::nullopt;
  if (commit && known && commit == known->commit) return sightings;
  if (source_.is_gateway() && !commit) return std::nullopt;
  const std::string ref = commit ? commit->hex() : std::string(kLogBranch);
  const std::optional<std::string> text = source_.file(ref, log::kHeadFile, kHeadBytesMax, patience);
  if (!text) return std::nullopt;
  const log::Head head = log::decode_head(*text);
  if (known && head.revision <= known->head.revision) return sightings;
  if (commit) return std::vector{Sighting{*commit, head.revision}};

  // A raw URL doesn't say which commit it served, but the files do. They may have been cached at different times,
  // and then no such commit will be found; the head still names the one before.
  const std::string changes = source_.file(ref, log::kChangesFile, log::kFileBytesMax, patience).value_or("");
  git::ObjectBuilder ids;
  sightings.push_back(
      {log::log_commit(head, *text, head.revision == head.checkpoint() ? "" : changes, ids), head.revision});
  if (head.previous) sightings.push_back({head.previous, {head.revision.number - 1}});
  return sightings;
}

git::PackReader Mirror::fetch(const git::Fetch& fetch, const Patience& patience) {
  git::PackWriter writer;
  if (places_.contains(fetch.wants.front())) {
    add_blobs(fetch.wants, writer, patience);
  } else {
    add_tail(fetch.wants.front(), fetch.have.value_or(ObjectId()), writer, patience);
  }
  git::PackReader pack(scratch_);
  pack.append(writer.finish());
  pack.finish();
  return pack;
}

void Mirror::add_tail(ObjectId tip, ObjectId known, git::ObjectBuilder& pack, const Patience& patience) {
  std::vector<std::pair<log::Head, std::string>> heads;
  std::vector<Place> changes_files;
  std::optional<log::Digest> digest;
  for (ObjectId commit = tip; commit != known;) {
    std::optional<std::string> text =
        source_.file(commit.hex(), log::kHeadFile, kHeadBytesMax, patience.within(read::time_allowed(0)));
    if (!text || heads.size() == kTailRevisionsMax) throw wrong({commit, log::kHeadFile});
    const log::Head& head = heads.emplace_back(log::decode_head(*text), *text).first;
    changes_files.push_back({commit, log::kChangesFile});
    commit = head.previous;
    if (head.revision > head.digested().next()) continue;
    if (commit != known) digest = head.digest;
    break;
  }
  const std::vector<std::string> changes = read_all(changes_files, patience);
  for (size_t at = 0; at < heads.size(); ++at) {
    const auto& [head, text] = heads[at];
    if (log::log_commit(head, text, changes[at], pack) != changes_files[at].commit) throw wrong(changes_files[at]);
    for (const log::Run& run : head.runs) places_[run.manifest] = {run.commit, kManifestFile};
  }
  if (digest) add_digests(*digest, pack, patience);
}

void Mirror::add_digests(const log::Digest& newest, git::ObjectBuilder& pack, const Patience& patience) {
  const auto add = [&](const std::vector<log::Digest>& digests) {
    std::vector<ObjectId> blobs;
    for (const log::Digest& digest : digests)
      places_[blobs.emplace_back(digest.blob)] = {digest.commit, log::kDigestFile};
    return add_blobs(blobs, pack, patience);
  };
  const std::string file = add({newest}).front();
  std::string_view text = file;
  add(log::take_digests(text));
}

std::vector<std::string> Mirror::add_blobs(const std::vector<ObjectId>& blobs, git::ObjectBuilder& pack,
                                           const Patience& patience) {
  std::vector<Place> places;
  places.reserve(blobs.size());
  for (const ObjectId& blob : blobs) places.push_back(places_[blob]);
  std::vector<std::string> files = read_all(places, patience);
  for (size_t at = 0; at < files.size(); ++at) {
    if (pack.blob(files[at]) != blobs[at]) throw wrong(places[at]);
    if (places[at].path == kManifestFile) learn_places(log::decode_manifest(files[at]), places[at].commit);
  }
  return files;
}

void Mirror::learn_places(const log::Manifest& manifest, ObjectId commit) {
  places_[manifest.times] = {commit, "times.txt"};
  for (size_t number = 0; number < manifest.latest.size(); ++number) {
    places_[manifest.latest[number].blob] = {commit, fmt::format("latest/{}.tsv", number)};
  }
}

std::vector<std::string> Mirror::read_all(const std::vector<Place>& places, const Patience& patience) {
  std::vector<std::string> files(places.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    try {
      for (size_t at = next++; at < places.size(); at = next++) {
        const auto& [commit, path] = places[at];
        files[at] = source_.file(commit.hex(), path, log::kFileBytesMax, patience.within(read::time_allowed(1 << 20)))
                        .value_or("");
      }
    } catch (const Error&) {
      next = places.size();
      throw;
    }
  };
  std::vector<std::future<void>> workers(std::min(kRequestsAtOnce, places.size()));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
  return files;
}

Error Mirror::wrong(const Place& place) const {
  return {Fault::unreachable,
          fmt::format("{} lacks the right {} of commit {}", source_.health.name(), place.path, place.commit.hex())};
}

}  // namespace gitkv::sources
