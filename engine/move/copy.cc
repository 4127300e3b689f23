#include "engine/move/copy.h"

#include <fcntl.h>

#include "engine/git/local_repository.h"
#include "engine/github/creation.h"
#include "engine/github/repository.h"
#include "engine/log/guards.h"
#include "engine/move/destination.h"
#include "engine/move/retry.h"
#include "engine/move/source.h"

namespace gitkv::move {
namespace {

/// Returns its refs.
git::Refs make_if_missing(git::Remote& remote, const Observer& observer, const Patience& patience) {
  const Address& address = remote.address();
  if (address.scheme == Address::Scheme::local && git::LocalRepository::is_vacant(address.path))
    git::LocalRepository::create(address.path);
  try {
    return list_movable(remote, patience);
  } catch (const Error& error) {
    if (error.fault() != Fault::no_store || !github::Repository::at(address)) throw;
    if (!github::create_if_missing(address, false, patience)) throw;
  }
  observer.notice("created a private repository on GitHub");
  return {};
}

/// A host does this by itself, for the first branch that it gets.
void set_default_branch(const Address& address, const std::string& branch) {
  if (address.scheme != Address::Scheme::local || branch.empty()) return;
  const Path directory = git::LocalRepository(address.path).git_directory();
  if (directory.filename() == ".git") return;  // Git takes no push to the branch that is checked out.
  // Git wouldn't flush it, and with an empty HEAD the directory is no repository.
  const File head(directory / "HEAD.new", O_WRONLY | O_CREAT | O_TRUNC, 0666);
  head.write("ref: " + branch + "\n");
  head.sync();
  std::filesystem::rename(directory / "HEAD.new", directory / "HEAD");
  sync_path(directory);
}

}  // namespace

void require_copyable(const Address& store, const Address& destination) {
  if (destination.text == store.text) throw Error(Fault::invalid, "that is the store itself; name an empty repository");
  const bool both_take_tokens = store.scheme == Address::Scheme::http && destination.scheme == Address::Scheme::http;
  if (both_take_tokens && lowercase(store.host) != lowercase(destination.host) && environment("GITKV_TOKEN")) {
    throw Error(Fault::invalid, "GITKV_TOKEN would go to both " + store.host + " and " + destination.host +
                                    "; unset it and use git's credential helpers, or copy by way of a local path");
  }
}

Copied copy(Store& store, const Address& destination, const Observer& observer, const Patience& patience) {
  require_copyable(store.address(), destination);
  Source source(store, observer);
  Destination target(destination, git::hash_object(git::ObjectType::blob, store.id()).hex().substr(0, 12), source);
  git::Refs found;
  retry(patience, [&] { found = make_if_missing(target.remote(), observer, patience); });
  Snapshot snapshot;
  if (found.contains(log::kLogRef)) {
    // It may be a copy that was all but done. It may also have had writers since, so its refs are left alone.
    target.unmark(patience);
    retry(patience, [&] { snapshot = Snapshot::take(source.parts.follower, source.parts.remote, patience); });
    if (found != snapshot.refs) {
      throw Error(Fault::exists, printable(destination.text) + " holds a store already, and not this one as it is " +
                                     "now; name an empty repository");
    }
  } else {
    target.require_vacant(patience);
    snapshot = source.fetch(patience);
    log::require_thawed(snapshot.tip.head);
    if (source.depot.has_lfs_pointer(targets_of(besides_the_store(snapshot.refs)), patience))
      observer.notice("the repository has Git LFS files, which stay behind; move them with `git lfs push --all`");
    target.fill(snapshot, patience);
    set_default_branch(destination, snapshot.default_branch);
    target.open(snapshot, patience);
    target.unmark(patience);
  }
  source.depot.clear();
  return {snapshot.tip.head.revision, snapshot.tip.head.totals.records, snapshot.refs.size(), target.pushes(),
          target.bytes_sent()};
}

}  // namespace gitkv::move
