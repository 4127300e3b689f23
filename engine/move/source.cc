#include "engine/move/source.h"

#include "engine/move/retry.h"

namespace gitkv::move {

Source::Source(const Store& store, const Observer& watching)
    : observer(watching),
      parts(store.address(), {.state_root = store.state_directory().parent_path()}),
      depot(store.state_directory(), store.address()) {}

Snapshot Source::fetch(const Patience& patience) {
  Snapshot snapshot;
  retry(patience, [&] {
    snapshot = Snapshot::take(parts.follower, parts.remote, patience);
    depot.stock(parts.remote.address(), snapshot.refs, observer, patience);
  });
  return snapshot;
}

}  // namespace gitkv::move
