#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/base/file.h"
#include "engine/git/object.h"

namespace gitkv::git {

/// A fetched pack, kept on disk for as long as this lives. Its objects are named by their own hashes, so what it
/// returns for an id is right whatever the server meant to send. For one thread at a time.
class PackReader {
 public:
  explicit PackReader(const Path& scratch);
  PackReader(PackReader&&) noexcept;
  PackReader& operator=(PackReader&&) noexcept;
  ~PackReader();

  /// Takes the pack's bytes as they arrive; `finish` ends them.
  void append(std::string_view bytes);
  void finish();

  [[nodiscard]] bool has(ObjectId id) const;
  /// Nothing unless the pack holds such a blob.
  [[nodiscard]] std::optional<uint64_t> blob_size(ObjectId id) const;
  /// Throws Fault::damaged if the blob is missing or larger than `size_max`.
  [[nodiscard]] std::string blob(ObjectId id, uint64_t size_max) const;
  /// The blob of the file `name` at the top of `commit`; nothing if there is no such commit or file.
  [[nodiscard]] std::optional<ObjectId> file(ObjectId commit, const char* name) const;

 private:
  struct Library;
  std::unique_ptr<Library> library_;
};

}  // namespace gitkv::git
