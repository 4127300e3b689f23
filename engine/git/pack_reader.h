#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/file.h"
#include "engine/git/object.h"
#include "engine/git/object_parser.h"
#include "engine/git/pack_file.h"

namespace gitkv::git {

/// Fetched objects, which stay in their packs. They are checked against their hashes, so what it returns for an id is
/// right whatever the server meant to send. For one thread at a time.
class PackReader {
 public:
  /// For a pack that is yet to arrive. A large one goes to a nameless file in `scratch`.
  explicit PackReader(const Path& scratch, PackLimits limits = {});
  /// Reads `blobs` in place, from the packs in `directory`. Nothing unless each is a blob in one of them.
  static std::optional<PackReader> of_blobs(const Path& directory, std::vector<ObjectId> blobs);
  PackReader(PackReader&&) noexcept;
  PackReader& operator=(PackReader&&) noexcept;
  ~PackReader();

  /// Takes the pack's bytes as they arrive; `finish` ends them.
  void append(std::string_view bytes);
  void finish(const Patience& patience = {});

  [[nodiscard]] bool has(ObjectId id) const;
  /// Nothing unless the pack holds such a blob.
  [[nodiscard]] std::optional<uint64_t> blob_size(ObjectId id) const;
  /// Throws Fault::damaged if the blob is missing or larger than `size_max`.
  [[nodiscard]] std::string blob(ObjectId id, uint64_t size_max) const;
  /// The blob of the file `name` at the top of a commit; nothing if there is no such commit or file.
  [[nodiscard]] std::optional<ObjectId> file(ObjectId commit_id, const char* name) const;
  /// Nothing if there is no such commit.
  [[nodiscard]] std::optional<Commit> commit(ObjectId id) const;

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace gitkv::git
