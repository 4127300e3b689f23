// Makes the benchmark's data, and times work on it in any directory, checking every byte that it reads back.
//
// usage: bench-load DIRECTORY flat|deep FILES BYTES PHASE...
//
//   create, overwrite, fsync, delete, read, list    each prints its name, and the files that it did in a second
//   jsonl                                           prints the files as lines for `gitkv import`, under DIRECTORY
//   value                                           prints their bytes

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/handle.h"
#include "engine/base/text.h"

namespace {

using namespace gitkv;

constexpr size_t kSyncedFilesMax = 300;

/// Lines of names and long numbers, which compress to about half, and need no escape in JSON but for their ends.
std::string content(uint64_t seed, size_t size, std::string_view line_end = "\n") {
  std::string text;
  for (uint64_t state = seed * 0x9e3779b97f4a7c15; size > 0;) {
    state = state * 6364136223846793005 + 1442695040888963407;
    const std::string line = "field" + std::to_string(state >> 58) + " = " + std::to_string(state >> 8);
    const size_t taken = std::min(line.size(), size - 1);
    text.append(line, 0, taken).append(line_end);
    size -= taken + 1;
  }
  return text;
}

class Load {
 public:
  Load(std::string directory, bool is_deep, size_t count, size_t size)
      : directory_(std::move(directory)), is_deep_(is_deep), count_(count), size_(size) {}

  void run(const std::string& phase) {
    if (phase == "jsonl") return print_lines();
    // What a phase will write is made before its clock starts.
    const size_t count = phase == "fsync" ? std::min(count_, kSyncedFilesMax) : count_;
    const bool is_rewrite = phase == "overwrite" || phase == "fsync";
    if (is_rewrite) seed_ += count_;
    if (is_rewrite || files_.empty()) make_files(count);
    const std::map<std::string, std::function<void(const Item&)>> steps{
        {"create", [&](const Item& item) { write(item); }},
        {"overwrite", [&](const Item& item) { write(item); }},
        {"fsync", [&](const Item& item) { write(item).sync(); }},
        {"delete", [&](const Item& item) { require(unlink(item.path.c_str()) == 0, item.path); }},
        {"read", [&](const Item& item) { check(item); }},
        {"value", [&](const Item& item) { fmt::print("{}", item.bytes); }}};

    const Instant start = now();
    if (phase == "list") {
      list();
    } else {
      std::for_each_n(files_.begin(), count, steps.at(phase));
    }
    const std::chrono::duration<double> taken = now() - start;
    if (phase != "value") fmt::print("{} {:.1f}\n", phase, static_cast<double>(count) / taken.count());
  }

 private:
  struct Item {
    std::string path;
    std::string bytes;
  };

  static void require(bool is_done, const std::string& path) {
    if (!is_done) throw_system_error(path);
  }

  /// In a deep tree, each directory holds ten names.
  [[nodiscard]] std::string path_of(size_t number) const {
    std::string path = directory_;
    if (is_deep_) {
      for (const char digit : fmt::format("{:05}", number / 10)) path = path + "/d" + digit;
    }
    return fmt::format("{}/item-{}.txt", path, number * 7919 % 10'000'019);
  }

  void print_lines() const {
    for (size_t number = 0; number < count_; ++number) {
      fmt::print("{{\"key\":\"{}\",\"value\":\"{}\"}}\n", path_of(number), content(number, size_, "\\n"));
    }
  }

  void make_files(size_t count) {
    files_.resize(count_);
    for (size_t number = 0; number < count; ++number)
      files_[number] = {path_of(number), content(seed_ + number, size_)};
  }

  static File write(const Item& item) {
    File file(open(item.path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0644));
    require(file.descriptor() >= 0, item.path);
    file.write(item.bytes);
    return file;
  }

  void check(const Item& item) {
    const File file(open(item.path.c_str(), O_RDONLY));
    buffer_.resize(size_ + 1);
    size_t size = 0;
    for (ssize_t count = 1; count > 0; size += count) {
      count = read(file.descriptor(), &buffer_[size], buffer_.size() - size);
      require(count >= 0, item.path);
    }
    if (std::string_view(buffer_).substr(0, size) != item.bytes) throw Error(Fault::io, item.path + " has wrong bytes");
  }

  void list() const {
    const Handle<DIR, closedir> directory(opendir(directory_.c_str()));
    require(directory != nullptr, directory_);
    size_t bytes = 0;
    while (const dirent* name = readdir(directory.get())) {
      struct stat status {};
      if (name->d_name[0] == '.') continue;
      require(fstatat(dirfd(directory.get()), name->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0, name->d_name);
      bytes += status.st_size;
    }
    if (bytes != count_ * size_) throw Error(Fault::io, "the listing of " + directory_ + " is wrong");
  }

  std::string directory_;
  bool is_deep_;
  size_t count_;
  size_t size_;
  uint64_t seed_ = 0;
  std::vector<Item> files_;
  std::string buffer_;
};

}  // namespace

int main(int count, char** arguments) {
  if (count < 6) return 2;
  try {
    Load load(arguments[1], arguments[2] == std::string_view("deep"), std::stoul(arguments[3]),
              std::stoul(arguments[4]));
    for (int at = 5; at < count; ++at) load.run(arguments[at]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench-load: %s\n", error.what());
    return 1;
  }
}
