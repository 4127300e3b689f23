#include "tests/faults/disk/node.h"

#include <unistd.h>

#include <ctime>
#include <utility>

namespace test_disk {

constexpr size_t kPageBytes = 4096;

struct stat Node::attributes() const {
  struct stat result {};
  result.st_ino = id;
  result.st_mode = mode;
  result.st_nlink = links;
  result.st_uid = getuid();
  result.st_gid = getgid();
  result.st_size = static_cast<off_t>(bytes.size());
  result.st_blocks = (result.st_size + 511) / 512;
  result.st_atim = result.st_mtim = result.st_ctim = changed;
  return result;
}

void Node::add_to(Image& image, const std::string& name) const {
  image[name] = {mode, is_directory() ? nullptr : flushed};
  for (const auto& [child_name, child] : children) child->add_to(image, Path(name) / child_name);
}

void Node::write(size_t offset, std::string_view part) {
  if (bytes.size() < offset) bytes.resize(offset);
  bytes.replace(offset, part.size(), part);
  for (size_t page = offset / kPageBytes; page * kPageBytes < offset + part.size(); ++page) dirty_pages.insert(page);
  touch();
}

void Node::resize(size_t size) {
  bytes.resize(size);
  if (flushed->size() > size) flushed = std::make_shared<const std::string>(*flushed, 0, size);
  touch();
}

void Node::flush() {
  std::string next = *flushed;
  next.resize(bytes.size());
  for (const size_t page : std::exchange(dirty_pages, {})) {
    const size_t start = page * kPageBytes;
    if (start < bytes.size()) next.replace(start, kPageBytes, bytes, start, kPageBytes);
  }
  if (next != *flushed) flushed = std::make_shared<const std::string>(std::move(next));
}

void Node::touch() { clock_gettime(CLOCK_REALTIME, &changed); }

}  // namespace test_disk
