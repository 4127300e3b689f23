#include "engine/git/pack_reader.h"

#include <git2/commit.h>
#include <git2/common.h>
#include <git2/errors.h>
#include <git2/global.h>
#include <git2/indexer.h>
#include <git2/odb.h>
#include <git2/odb_backend.h>
#include <git2/repository.h>
#include <git2/tree.h>

#include <mutex>

#include "engine/base/error.h"
#include "engine/base/handle.h"
#include "engine/base/text.h"

namespace gitkv::git {
namespace {

void start_libgit2() {
  static std::once_flag once;
  std::call_once(once, [] {
    git_libgit2_init();
    // The indexer has just hashed every object.
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
  });
}

void check(int code) {
  if (code >= 0) return;
  const git_error* error = git_error_last();
  const std::string cause = error != nullptr ? one_line(error->message) : "unknown cause";
  if (error != nullptr && error->klass == GIT_ERROR_OS) throw Error(Fault::io, "cannot keep a fetched pack: " + cause);
  throw Error(Fault::unreachable, "the repository sent a broken pack: " + cause);
}

git_oid to_oid(ObjectId id) {
  git_oid oid{};
  git_oid_fromraw(&oid, reinterpret_cast<const unsigned char*>(id.bytes().data()));
  return oid;
}

}  // namespace

struct PackReader::Library {
  explicit Library(const Path& scratch) : directory(scratch) {}

  TemporaryDirectory directory;
  git_indexer_progress progress{};
  Handle<git_indexer, git_indexer_free> indexer;
  Handle<git_odb, git_odb_free> objects;
  Handle<git_repository, git_repository_free> repository;
};

PackReader::PackReader(const Path& scratch) : library_(std::make_unique<Library>(scratch)) {
  start_libgit2();
  git_indexer* indexer = nullptr;
  check(git_indexer_new(&indexer, library_->directory.path().c_str(), 0, nullptr, nullptr));
  library_->indexer.reset(indexer);
}

PackReader::PackReader(PackReader&&) noexcept = default;
PackReader& PackReader::operator=(PackReader&&) noexcept = default;
PackReader::~PackReader() = default;

void PackReader::append(std::string_view bytes) {
  check(git_indexer_append(library_->indexer.get(), bytes.data(), bytes.size(), &library_->progress));
}

void PackReader::finish() {
  check(git_indexer_commit(library_->indexer.get(), &library_->progress));
  const Path index =
      library_->directory.path() / ("pack-" + std::string(git_indexer_name(library_->indexer.get())) + ".idx");
  library_->indexer.reset();

  git_odb* objects = nullptr;
  check(git_odb_new(&objects));
  library_->objects.reset(objects);
  git_odb_backend* backend = nullptr;
  check(git_odb_backend_one_pack(&backend, index.c_str()));
  check(git_odb_add_backend(objects, backend, 1));
  git_repository* repository = nullptr;
  check(git_repository_wrap_odb(&repository, objects));
  library_->repository.reset(repository);
}

bool PackReader::has(ObjectId id) const {
  const git_oid oid = to_oid(id);
  return git_odb_exists(library_->objects.get(), &oid) != 0;
}

std::optional<uint64_t> PackReader::blob_size(ObjectId id) const {
  const git_oid oid = to_oid(id);
  size_t size = 0;
  git_object_t type = GIT_OBJECT_INVALID;
  if (git_odb_read_header(&size, &type, library_->objects.get(), &oid) < 0 || type != GIT_OBJECT_BLOB) return {};
  return size;
}

std::string PackReader::blob(ObjectId id, uint64_t size_max) const {
  const std::optional<uint64_t> size = blob_size(id);
  if (!size) throw Error(Fault::damaged, "the repository did not send the blob " + id.hex());
  if (*size > size_max) throw Error(Fault::damaged, "the blob " + id.hex() + " is larger than it may be");
  const git_oid oid = to_oid(id);
  git_odb_object* read = nullptr;
  check(git_odb_read(&read, library_->objects.get(), &oid));
  const Handle<git_odb_object, git_odb_object_free> object(read);
  return {static_cast<const char*>(git_odb_object_data(read)), git_odb_object_size(read)};
}

std::optional<ObjectId> PackReader::file(ObjectId commit, const char* name) const {
  const git_oid oid = to_oid(commit);
  git_commit* found_commit = nullptr;
  if (git_commit_lookup(&found_commit, library_->repository.get(), &oid) < 0) return std::nullopt;
  const Handle<git_commit, git_commit_free> commit_owner(found_commit);
  git_tree* tree = nullptr;
  if (git_commit_tree(&tree, found_commit) < 0) return std::nullopt;
  const Handle<git_tree, git_tree_free> tree_owner(tree);
  const git_tree_entry* item = git_tree_entry_byname(tree, name);
  if (item == nullptr || git_tree_entry_type(item) != GIT_OBJECT_BLOB) return std::nullopt;
  return ObjectId::from_bytes({reinterpret_cast<const char*>(git_tree_entry_id(item)->id), ObjectId::kSize});
}

}  // namespace gitkv::git
