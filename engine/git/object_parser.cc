#include "engine/git/object_parser.h"

#include <git2/commit.h>
#include <git2/global.h>
#include <git2/object.h>
#include <git2/odb.h>
#include <git2/repository.h>
#include <git2/sys/mempack.h>
#include <git2/tree.h>

#include "engine/base/error.h"
#include "engine/base/handle.h"

namespace gitkv::git {
namespace {

using Parsed = Handle<git_object, git_object_free>;

void check(int code) {
  if (code < 0) throw Error(Fault::io, "libgit2 cannot start; the machine may be short of memory");
}

std::optional<ObjectId> from_oid(const git_oid* oid) {
  return ObjectId::from_bytes({reinterpret_cast<const char*>(oid->id), ObjectId::kSize});
}

}  // namespace

/// A repository in memory, since libgit2 parses only what it looks up.
struct ObjectParser::Library {
  /// Null if it is malformed.
  [[nodiscard]] Parsed parse(std::string_view content, git_object_t type) const {
    git_oid oid{};
    git_object* object = nullptr;
    if (git_odb_write(&oid, objects.get(), content.data(), content.size(), type) < 0) return nullptr;
    return Parsed(git_object_lookup(&object, repository.get(), &oid, type) < 0 ? nullptr : object);
  }

  Handle<git_odb, git_odb_free> objects;
  Handle<git_repository, git_repository_free> repository;
};

ObjectParser::ObjectParser() : library_(std::make_unique<Library>()) {
  static const int started = git_libgit2_init();
  check(started);
  git_odb* objects = nullptr;
  check(git_odb_new(&objects));
  library_->objects.reset(objects);
  git_odb_backend* memory = nullptr;
  check(git_mempack_new(&memory));
  check(git_odb_add_backend(objects, memory, 1));
  git_repository* repository = nullptr;
  check(git_repository_wrap_odb(&repository, objects));
  library_->repository.reset(repository);
}

ObjectParser::~ObjectParser() = default;

std::optional<Commit> ObjectParser::commit(std::string_view content) {
  const Parsed parsed = library_->parse(content, GIT_OBJECT_COMMIT);
  if (!parsed) return std::nullopt;
  const auto* commit = reinterpret_cast<const git_commit*>(parsed.get());
  const git_oid* parent = git_commit_parent_id(commit, 0);
  return Commit{*from_oid(git_commit_tree_id(commit)), parent != nullptr ? *from_oid(parent) : ObjectId(),
                git_commit_time(commit)};
}

std::optional<ObjectId> ObjectParser::blob_in(std::string_view tree, const char* name) {
  const Parsed parsed = library_->parse(tree, GIT_OBJECT_TREE);
  const git_tree_entry* item =
      parsed ? git_tree_entry_byname(reinterpret_cast<const git_tree*>(parsed.get()), name) : nullptr;
  return item != nullptr && git_tree_entry_type(item) == GIT_OBJECT_BLOB ? from_oid(git_tree_entry_id(item))
                                                                         : std::nullopt;
}

}  // namespace gitkv::git
