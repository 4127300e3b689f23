#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <memory>
#include <string>

namespace test_disk {

using Path = std::filesystem::path;
using Bytes = std::shared_ptr<const std::string>;

struct ImageItem {
  bool operator==(const ImageItem&) const = default;

  mode_t mode = 0;
  Bytes bytes;  ///< Null for a directory. Compared by address.
};

/// What a power cut would leave, by relative path. A directory sorts before what it holds.
using Image = std::map<std::string, ImageItem>;

/// Writes images as plain directories. They share files through hard links, so copy one before changing it.
class ImageWriter {
 public:
  void write(const Image& image, const Path& directory);

 private:
  std::map<std::pair<Bytes, mode_t>, Path> written_;
};

/// Empty if there is no such file.
std::string read_file(const Path& path);
void write_file(const Path& path, const std::string& bytes);

}  // namespace test_disk
