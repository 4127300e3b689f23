#include "engine/base/buffer.h"

#include <sys/mman.h>

#include <malloc.h>
#include <memory>

namespace gitkv {

std::string with_room(size_t capacity) {
  constexpr size_t kHugePageBytes = 2 << 20;
  std::string text;
  text.reserve(capacity);
  void* start = text.data();
  if (capacity >= 2 * kHugePageBytes && std::align(kHugePageBytes, 1, start, capacity) != nullptr) {
    madvise(start, capacity / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
  }
  return text;
}

std::string zeroed(size_t size) { return std::move(with_room(size).append(size, '\0')); }

void make_room(std::string& bytes, size_t more) {
  if (bytes.size() + more <= bytes.capacity()) return;
  bytes = std::move(with_room(2 * bytes.size() + more + more / 16).append(bytes));
}

void release_free_memory() { malloc_trim(0); }

}  // namespace gitkv
