#pragma once

#include <sys/stat.h>

#include <set>

#include "tests/faults/disk/image.h"

namespace test_disk {

/// A file or a directory, in memory.
struct Node {
  [[nodiscard]] bool is_directory() const { return S_ISDIR(mode); }
  [[nodiscard]] struct stat attributes() const;
  /// Adds this node and all beneath it under their present names, with only the bytes that were flushed.
  void add_to(Image& image, const std::string& name) const;

  void write(size_t offset, std::string_view part);
  /// A journal logs a truncation as it does a change of name, so it cuts the flushed bytes too.
  void resize(size_t size);
  /// Flushes the size, and the pages that are dirty.
  void flush();
  void touch();

  ino_t id = 0;
  mode_t mode = 0;
  std::string path;  ///< The name that it was last given.
  nlink_t links = 1;
  timespec changed{};
  std::map<std::string, Node*> children;
  std::string bytes;
  std::set<size_t> dirty_pages;
  Bytes flushed = std::make_shared<const std::string>();
};

}  // namespace test_disk
