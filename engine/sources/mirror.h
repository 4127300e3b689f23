#pragma once

#include "engine/git/remote.h"
#include "engine/log/run.h"
#include "engine/sources/file_source.h"

namespace gitkv::sources {

/// A cache's word that the log has got this far.
struct Sighting {
  ObjectId commit;
  Revision revision;
};

/// Reads the log from a server of plain files, and stands in for the repository when a log::Slice is built. It
/// rebuilds each commit from its files, so whatever it yields for an id is right. For one thread at a time.
class Mirror final : public git::Fetcher {
 public:
  Mirror(FileSource& source, Path scratch) : source_(source), scratch_(std::move(scratch)) {}

  /// The newest revisions that the server has heard of, if they are after `known`. It answers nothing for a 404.
  std::optional<std::vector<Sighting>> look(const std::optional<log::Position>& known, const Patience& patience);

  /// Takes one commit of the log, or blobs that the heads and manifests which it has read so far name. It answers
  /// for the older part of the tail with its digests.
  git::PackReader fetch(const git::Fetch& fetch, const Patience& patience) override;

 private:
  struct Place {
    ObjectId commit;
    std::string path;
  };

  void add_tail(ObjectId tip, ObjectId known, git::ObjectBuilder& pack, const Patience& patience);
  void add_digests(const log::Digest& newest, git::ObjectBuilder& pack, const Patience& patience);
  /// Returns their contents.
  std::vector<std::string> add_blobs(const std::vector<ObjectId>& blobs, git::ObjectBuilder& pack,
                                     const Patience& patience);
  void learn_places(const log::Manifest& manifest, ObjectId commit);
  /// Several at a time. A missing file comes back empty.
  std::vector<std::string> read_all(const std::vector<Place>& places, const Patience& patience);
  [[nodiscard]] Error wrong(const Place& place) const;

  FileSource& source_;
  Path scratch_;
  std::map<ObjectId, Place> places_;
};

}  // namespace gitkv::sources
