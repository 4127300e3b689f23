#include "engine/local/journal.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>

#include <cstring>

#include "engine/base/error.h"
#include "engine/local/packing.h"

namespace gitkv::local {
namespace {

/// Then come the change and the content. The file never leaves this machine, so the byte order is its own.
struct Header {
  uint64_t serial = 0;
  uint64_t number = 0;
  uint32_t change_size = 0;
  uint32_t content_size = 0;
  uint32_t has_content = 0;
  uint32_t checksum = 0;

  static Header read(const File& file, uint64_t offset) {
    Header header;
    std::memcpy(&header, file.read_at(offset, sizeof header).data(), sizeof header);
    return header;
  }
};

uint32_t checksum_of(Header header, std::string_view change, std::string_view content) {
  header.checksum = 0;
  const uint32_t start = libdeflate_crc32(libdeflate_crc32(0, &header, sizeof header), change.data(), change.size());
  return content.empty() ? start : libdeflate_crc32(start, content.data(), content.size());
}

}  // namespace

Journal::Journal(const Path& path, uint64_t serial) : file_(path, O_RDWR | O_CREAT | O_TRUNC, 0600), start_(serial) {}

void Journal::read(const Path& path, const std::function<void(const Item&, const Edit&)>& visit) {
  const File file(path, O_RDONLY);
  for (uint64_t at = 0, size = file.size(); at + sizeof(Header) <= size;) {
    const Header header = Header::read(file, at);
    const uint64_t content_offset = at + sizeof header + header.change_size;
    if (content_offset + header.content_size > size) return;
    const std::string change = file.read_at(at + sizeof header, header.change_size);
    const std::string content = file.read_at(content_offset, header.content_size);
    if (checksum_of(header, change, content) != header.checksum) return;
    Edit edit{unpack_change(change), std::nullopt};
    if (header.has_content != 0) edit.content = {Value::of(content), content};
    visit({header.serial, header.number, edit.change}, edit);
    at = content_offset + header.content_size;
  }
}

uint64_t Journal::end_of(const Path& path) {
  // Its process may be emptying or removing it.
  const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const off_t size = lseek(file.descriptor(), 0, SEEK_END);
  Header first;
  return size > 0 && pread(file.descriptor(), &first, sizeof first, 0) == sizeof first ? first.serial + size : 0;
}

Journal::Item Journal::append(uint64_t number, const Edit& edit) {
  const std::string change = pack(edit.change);
  const std::string_view content = edit.content ? edit.content->bytes : "";
  Header header{end(), number, static_cast<uint32_t>(change.size()), static_cast<uint32_t>(content.size()),
                edit.content ? 1U : 0U};
  header.checksum = checksum_of(header, change, content);
  constexpr size_t kCopiedBytesMax = 64 << 10;
  std::string bytes = std::string(reinterpret_cast<const char*>(&header), sizeof header) + change;
  Item item{header.serial, number, edit.change, edit.content ? edit.content->value : std::optional<Value>(),
            size_ + bytes.size()};
  item.size = bytes.size() + content.size();
  try {
    file_.write_at(size_, content.size() <= kCopiedBytesMax ? bytes.append(content) : bytes);
    if (content.size() > kCopiedBytesMax) file_.write_at(item.content_offset, content);
  } catch (const Error&) {
    file_.truncate(size_);
    throw;
  }
  size_ = item.content_offset + content.size();
  return item;
}

std::string Journal::bytes_of(const Item& item) const {
  return item.content ? file_.read_at(item.content_offset, item.content->size) : "";
}

void Journal::clear() {
  file_.truncate(0);
  start_ += std::exchange(size_, 0);
}

}  // namespace gitkv::local
