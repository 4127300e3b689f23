// What a rotation comes to for a repository on this machine.

#include "engine/git/local_repository.h"
#include "engine/git/remote.h"
#include "engine/move/rotate.h"

namespace gitkv::move {

uint64_t disk_bytes(const Address& address) {
  uint64_t bytes = 0;
  std::error_code vanished;
  const Path objects = git::LocalRepository(address.path).git_directory() / "objects";
  for (const auto& item : std::filesystem::recursive_directory_iterator(objects, vanished)) {
    if (const uint64_t size = item.file_size(vanished); !vanished) bytes += size;
  }
  return bytes;
}

void compact(Store& store, const Patience& patience) {
  const FileLock turn = git::Remote(store.address(), store.state_directory()).take_turn(patience);
  git::LocalRepository(store.address().path).prune(true, patience);
}

}  // namespace gitkv::move
