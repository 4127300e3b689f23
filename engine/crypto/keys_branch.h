#pragma once

#include "engine/crypto/wrapped_keys.h"
#include "engine/git/remote.h"

// The commit on log::kKeysRef.

namespace gitkv::crypto {

/// It has no parent, so that the keys under an earlier password don't stay reachable.
ObjectId keys_commit(const WrappedKeys& keys, git::ObjectBuilder& objects);
/// Throws Fault::damaged unless the commit holds keys.
WrappedKeys fetch_keys(git::Fetcher& remote, ObjectId commit, const Patience& patience);

}  // namespace gitkv::crypto
