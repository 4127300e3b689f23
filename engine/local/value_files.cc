#include "engine/local/value_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace gitkv::local {

std::optional<std::string> ValueFiles::read(const Value& value) const {
  const Path path = directory_ / value.blob.hex();
  const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.descriptor() < 0 && errno != ENOENT) throw_system_error("cannot open " + printable(path.native()));
  if (file.descriptor() < 0 || file.size() != value.size) return std::nullopt;
  return file.read_at(0, value.size);
}

void ValueFiles::write(const Value& value, std::string_view bytes, bool durably) const {
  const Path draft = directory_ / "draft";
  try {
    const File file(draft, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    file.write(bytes);
    if (durably) file.sync();
    if (rename(draft.c_str(), (directory_ / value.blob.hex()).c_str()) != 0) throw_system_error("cannot write");
    if (durably) sync_path(directory_);
  } catch (const Error& error) {
    unlink(draft.c_str());
    throw Error(error.fault(), "cannot keep a value in " + printable(directory_.native()) + ": " + error.what());
  }
}

bool ValueFiles::is_empty() const { return std::filesystem::is_empty(directory_); }

std::vector<Path> ValueFiles::list() const { return {std::filesystem::directory_iterator(directory_), {}}; }

void ValueFiles::remove(const Path& file) {
  if (unlink(file.c_str()) != 0 && errno != ENOENT) throw_system_error("cannot remove " + printable(file.native()));
}

}  // namespace gitkv::local
