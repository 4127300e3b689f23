#include "engine/git/pack_reader.h"

#include <fcntl.h>

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "engine/base/error.h"
#include "engine/git/object_parser.h"
#include "engine/git/pack_index.h"

namespace gitkv::git {
namespace {

constexpr size_t kInMemoryBytesMax = 4 << 20;
/// Of a commit or tree, which takes several times its size once parsed.
constexpr size_t kParsedBytesMax = 1 << 20;

}  // namespace

struct PackReader::Contents {
  struct Location {
    PackFile* pack;
    uint64_t offset;
    std::optional<PackFile::Summary> summary;
  };

  /// Null unless there is such an object of that type.
  const Location* find(ObjectId id, ObjectType type) {
    const auto found = locations.find(id);
    if (found == locations.end()) return nullptr;
    Location& location = found->second;
    if (!location.summary) location.summary = location.pack->summary(location.offset);
    return location.summary->type == type ? &location : nullptr;
  }

  /// Takes out of `wanted` those that the pack with this index holds. Returns false at one that is no blob.
  bool add_blobs(const Path& index_path, std::vector<ObjectId>& wanted) {
    const auto index = std::make_shared<PackIndex>(index_path);
    std::vector<Placement> held;
    std::erase_if(wanted, [&](ObjectId id) {
      const std::optional<uint64_t> offset = index->find(id);
      if (offset) held.push_back({id, *offset});
      return offset.has_value();
    });
    if (held.empty()) return true;
    PackFile& pack = packs.emplace_back(File(Path(index_path).replace_extension(".pack"), O_RDONLY), limits,
                                        [index](ObjectId id) { return index->find(id); });
    return std::ranges::all_of(held, [&](const Placement& blob) {
      locations.emplace(blob.id, Location{&pack, blob.offset});
      return find(blob.id, ObjectType::blob) != nullptr;
    });
  }

  /// Empty if it is missing or too large.
  std::string read_to_parse(ObjectId id, ObjectType type) {
    const Location* location = find(id, type);
    if (!parser) parser.emplace();
    return location != nullptr && location->summary->size <= kParsedBytesMax ? location->pack->content(location->offset)
                                                                             : "";
  }

  Path scratch;
  PackLimits limits;
  /// What has arrived: in `unwritten` until there is much of it, and then in `spool`.
  std::string unwritten;
  std::optional<File> spool;

  std::deque<PackFile> packs;
  std::unordered_map<ObjectId, Location, IdHash> locations;
  /// Whether the ids were computed here, and not taken from an index.
  bool is_scanned = false;
  std::optional<ObjectParser> parser;
};

PackReader::PackReader(const Path& scratch, PackLimits limits) : contents_(new Contents{scratch, limits}) {}

PackReader::PackReader(PackReader&&) noexcept = default;
PackReader& PackReader::operator=(PackReader&&) noexcept = default;
PackReader::~PackReader() = default;

std::optional<PackReader> PackReader::of_blobs(const Path& directory, std::vector<ObjectId> blobs) {
  std::ranges::sort(blobs);
  PackReader reader({});
  try {
    for (const auto& item : std::filesystem::directory_iterator(directory)) {
      const bool is_index = item.path().extension() == ".idx" && item.path().filename().native().starts_with("pack-");
      if (is_index && !reader.contents_->add_blobs(item.path(), blobs)) break;
      if (blobs.empty()) return reader;
    }
  } catch (const std::runtime_error&) {
    // A repack has just taken the pack away, or something is wrong that git can tell better.
  }
  return std::nullopt;
}

void PackReader::append(std::string_view bytes) {
  Contents& contents = *contents_;
  if (!contents.spool && contents.unwritten.size() + bytes.size() > kInMemoryBytesMax) {
    const TemporaryDirectory directory(contents.scratch);
    contents.spool.emplace(directory.path() / "pack", O_RDWR | O_CREAT, 0600).write(contents.unwritten);
  }
  contents.spool ? contents.spool->write(bytes) : void(contents.unwritten += bytes);
}

void PackReader::finish(const Patience& patience) {
  Contents& contents = *contents_;
  const std::string unwritten = std::move(contents.unwritten);
  const auto locate = [&locations = contents.locations](ObjectId id) {
    const auto found = locations.find(id);
    return found == locations.end() ? std::optional<uint64_t>() : found->second.offset;
  };
  PackFile& pack = contents.packs.emplace_back(contents.spool ? std::move(*contents.spool) : File::in_memory(unwritten),
                                               contents.limits, locate);
  pack.scan(
      [&](const Placement& found) {
        contents.locations.emplace(found.id, Contents::Location{&pack, found.offset});
      },
      patience);
  contents.is_scanned = true;
}

bool PackReader::has(ObjectId id) const { return contents_->locations.contains(id); }

std::optional<uint64_t> PackReader::blob_size(ObjectId id) const {
  const Contents::Location* location = contents_->find(id, ObjectType::blob);
  return location != nullptr ? location->summary->size : std::optional<uint64_t>();
}

std::string PackReader::blob(ObjectId id, uint64_t size_max) const {
  const Contents::Location* location = contents_->find(id, ObjectType::blob);
  if (location == nullptr) throw Error(Fault::damaged, "the repository did not send the blob " + id.hex());
  if (location->summary->size > size_max) {
    throw Error(Fault::damaged, "the blob " + id.hex() + " is larger than it may be");
  }
  std::string content = location->pack->content(location->offset);
  if (!contents_->is_scanned && hash_object(ObjectType::blob, content) != id) {
    throw Error(Fault::unreachable, "the repository holds wrong bytes for " + id.hex() + "; run `git fsck` there");
  }
  return content;
}

std::optional<ObjectId> PackReader::file(ObjectId commit_id, const char* name) const {
  const std::optional<Commit> parsed = commit(commit_id);
  if (!parsed) return std::nullopt;
  return contents_->parser->blob_in(contents_->read_to_parse(parsed->tree, ObjectType::tree), name);
}

std::optional<Commit> PackReader::commit(ObjectId id) const {
  const std::string content = contents_->read_to_parse(id, ObjectType::commit);
  return contents_->parser->commit(content);
}

}  // namespace gitkv::git
