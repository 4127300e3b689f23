#include "engine/local/commit_counter.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv::local {

CommitCounter::CommitCounter(const Path& path) {
  const File file(path, O_RDWR | O_CREAT, 0600);
  // Written, not just sized: on a full disk a store to a hole would be fatal.
  if (file.size() < sizeof(Counts)) file.write(std::string(sizeof(Counts), '\0'));
  void* memory = mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  if (memory == MAP_FAILED) throw_system_error("cannot map " + printable(path.native()));
  counts_ = static_cast<Counts*>(memory);
}

CommitCounter::~CommitCounter() { munmap(counts_, sizeof(Counts)); }

void CommitCounter::end(uint64_t commit) {
  // The next writer may have been quicker.
  for (uint64_t ended = counts_->ended; ended < commit && !counts_->ended.compare_exchange_weak(ended, commit);) {
  }
}

}  // namespace gitkv::local
