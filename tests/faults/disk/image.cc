#include "tests/faults/disk/image.h"

#include <fstream>
#include <sstream>

namespace test_disk {

namespace files = std::filesystem;

void ImageWriter::write(const Image& image, const Path& directory) {
  files::create_directories(directory);
  for (const auto& [name, item] : image) {
    const Path path = directory / name;
    if (!item.bytes) {
      files::create_directory(path);
    } else if (const auto [earlier, is_new] = written_.try_emplace({item.bytes, item.mode}, path); is_new) {
      write_file(path, *item.bytes);
    } else {
      files::create_hard_link(earlier->second, path);
    }
    files::permissions(path, static_cast<files::perms>(item.mode & 0777));
  }
}

std::string read_file(const Path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  return bytes.str();
}

void write_file(const Path& path, const std::string& bytes) {
  std::ofstream file(path);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << bytes << std::flush;
}

}  // namespace test_disk
