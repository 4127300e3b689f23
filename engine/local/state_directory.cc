#include "engine/local/state_directory.h"

#include <algorithm>

#include "engine/base/text.h"
#include "engine/git/object.h"

namespace gitkv::local {

namespace files = std::filesystem;

Path StateDirectory::path_for(const Path& root, const Address& address) {
  std::string name = Path(address.path).stem().native().substr(0, 12);
  std::erase_if(name, [](unsigned char c) { return c > 0x7f || std::isalnum(c) == 0; });
  return root / (name + "-" + git::hash_object(git::ObjectType::blob, address.text).hex().substr(0, 16));
}

StateDirectory::StateDirectory(Path path) : path_(std::move(path)) {
  make_directories(presence(), 0700);
  make_directories(large_values(), 0700);
  make_directories(journal("").parent_path(), 0700);
}

std::vector<std::string> StateDirectory::journal_writers() const {
  std::vector<std::string> writers;
  for (const auto& item : files::directory_iterator(journal(""))) writers.push_back(item.path().filename());
  return writers;
}

FileLock StateDirectory::announce(const std::string& writer) const {
  // Locked before it has its name, or another process could find it free and remove it.
  FileLock lock(path_ / writer, {});
  files::rename(path_ / writer, presence() / writer);
  return lock;
}

bool StateDirectory::is_present(const std::string& writer) const {
  const Path file = presence() / writer;
  const std::optional<FileLock> abandoned = FileLock::try_take(file);
  if (abandoned) files::remove(file);
  return !abandoned;
}

bool StateDirectory::is_anyone_present() const {
  return std::any_of(files::directory_iterator(presence()), {},
                     [&](const files::directory_entry& item) { return is_present(item.path().filename()); });
}

void StateDirectory::sweep() const {
  const auto long_ago = files::file_time_type::clock::now() - std::chrono::hours(24);
  std::error_code ignored;
  for (const auto& item : files::directory_iterator(path_, ignored)) {
    const bool is_temporary = item.path().filename().native().starts_with("tmp-");
    if (is_temporary && item.last_write_time(ignored) < long_ago) files::remove_all(item, ignored);
  }
}

}  // namespace gitkv::local
