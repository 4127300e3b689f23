#include "fs/content.h"

#include <utility>

#include <algorithm>
#include "engine/base/buffer.h"
#include "engine/record/entry.h"

namespace gitkv::fs {

Content Content::empty() {
  Content content;
  content.own_.emplace();
  return content;
}

void Content::write(uint64_t offset, std::string_view data) {
  check_value_size(offset + data.size());
  std::string& bytes = own();
  make_room(bytes, std::max(offset + data.size(), bytes.size()) - bytes.size());
  if (bytes.size() < offset) bytes.resize(offset);
  bytes.replace(offset, data.size(), data);
}

void Content::resize(uint64_t size) {
  check_value_size(size);
  own().resize(size);
}

std::string& Content::own() {
  if (!own_) own_ = *std::exchange(stored_, nullptr);
  return *own_;
}

std::optional<std::string> added_lines(std::string_view older, std::string_view newer) {
  if (newer.starts_with(older)) return std::string(newer.substr(older.size()));
  std::string added;
  while (!newer.empty()) {
    const std::string_view line = newer.substr(0, std::min(newer.find('\n'), newer.size() - 1) + 1);
    newer.remove_prefix(line.size());
    if (older.starts_with(line)) {
      older.remove_prefix(line.size());
    } else {
      added += line;
    }
  }
  return older.empty() ? added : std::optional<std::string>();
}

}  // namespace gitkv::fs
