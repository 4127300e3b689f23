#include "tests/model/writer.h"

#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "tests/model/shared_log.h"
#include "tests/model/trial.h"

namespace model {
namespace {

constexpr uint64_t kFilesPerWriter = 6;
constexpr const char* kTemporary = "temporary";

}  // namespace

Writer::Writer(std::string name, Path keys, Random random)
    : name_(std::move(name)), keys_(std::move(keys)), directory_(keys_ / name_), random_(random) {
  create_directory(directory_);
}

void Writer::write_until_error(const std::atomic<bool>& daemon_is_doomed) {
  try {
    for (;;) make_change();
  } catch (const std::system_error& error) {
    note(name_ + ": " + error.what());
    if (!daemon_is_doomed) early_error_ = error.what();
  }
}

void Writer::check_survivors(const std::string& shared_log) {
  require_equal("what failed for " + name_ + " before the kill", "", early_error_);
  Files found;
  for (const DirectoryEntry& entry : list_directory(directory_)) found[entry.name] = read_file(directory_ / entry.name);
  if (const std::string lines = lines_by(name_, shared_log); !lines.empty()) found[kLinesInSharedLog] = lines;
  if (found != acknowledged_ && found != attempted_) {
    throw std::runtime_error(
        name_ + "'s files are not as acknowledged:" + differences(describe(acknowledged_), describe(found)) +
        "\nnor as they would be after its last change:" + differences(describe(attempted_), describe(found)));
  }
  acknowledged_ = attempted_ = found;
}

void Writer::forget_shared_log() {
  acknowledged_.erase(kLinesInSharedLog);
  attempted_ = acknowledged_;
}

void Writer::make_change() {
  const std::string file = "file-" + std::to_string(random_.below(kFilesPerWriter));
  const bool exists = acknowledged_.contains(file);
  switch (random_.below(8)) {
    case 0:
      return put(file, O_TRUNC, random_.bytes());
    case 1:
      return put(file, O_TRUNC, "");
    case 2:
    case 3:
      return put(file, O_APPEND, random_.bytes());
    case 4:
      put(kTemporary, O_TRUNC, random_.bytes());
      return move(kTemporary, file);
    case 5:
      return exists ? erase(file) : put(file, O_EXCL, random_.bytes());
    case 6:
      return append_to_shared_log();
    default:
      std::this_thread::sleep_for(std::chrono::microseconds(random_.below(10'000)));
  }
}

void Writer::put(const std::string& file, int flags, const std::string& bytes) {
  begin((flags == O_APPEND ? "append to " : "write ") + file + ", " + describe_bytes(bytes));
  attempted_[file] = (flags == O_APPEND ? attempted_[file] : "") + bytes;
  File opened(directory_ / file, O_WRONLY | O_CREAT | flags);
  // In two parts, so that there is a half-written state for a kill to find.
  opened.write(bytes.substr(0, bytes.size() / 2));
  opened.write(bytes.substr(bytes.size() / 2));
  opened.close();
  acknowledge();
}

void Writer::move(const std::string& from, const std::string& to) {
  begin("rename " + from + " to " + to);
  attempted_[to] = attempted_.extract(from).mapped();
  rename(directory_ / from, directory_ / to);
  acknowledge();
}

void Writer::erase(const std::string& file) {
  begin("unlink " + file);
  attempted_.erase(file);
  checked(unlink((directory_ / file).c_str()), "unlink");
  acknowledge();
}

void Writer::append_to_shared_log() {
  const std::string line = name_ + " " + std::to_string(acknowledged_changes_);
  begin("append '" + line + "' to the shared log");
  attempted_[kLinesInSharedLog] += line + "\n";
  write_file(keys_ / kSharedLog, O_APPEND, line + "\n");
  acknowledge();
}

void Writer::acknowledge() {
  acknowledged_ = attempted_;
  ++acknowledged_changes_;
}

void Writer::begin(const std::string& description) const { note(name_ + ": " + description); }

Snapshot Writer::describe(const Files& files) {
  Snapshot snapshot;
  for (const auto& [file, bytes] : files) snapshot[file] = describe_bytes(bytes);
  return snapshot;
}

}  // namespace model
