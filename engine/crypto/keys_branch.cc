#include "engine/crypto/keys_branch.h"

#include "engine/log/run.h"

namespace gitkv::crypto {

ObjectId keys_commit(const WrappedKeys& keys, git::ObjectBuilder& objects) {
  return objects.commit(objects.tree({{log::kKeysFile, objects.blob(keys.encode())}}), {}, log::commit_date({}),
                        "The keys, wrapped\n");
}

WrappedKeys fetch_keys(git::Fetcher& remote, ObjectId commit, const Patience& patience) {
  constexpr uint64_t kKeysBytesMax = 1 << 20;
  const git::PackReader pack =
      remote.fetch({.wants = {commit}, .without_parents = true, .limits = {kKeysBytesMax}}, patience);
  return WrappedKeys::decode(pack.blob(pack.file(commit, log::kKeysFile).value_or(ObjectId()), kKeysBytesMax));
}

}  // namespace gitkv::crypto
