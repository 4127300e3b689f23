#include "engine/git/local_refs.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "engine/base/buffer.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/git/local_repository.h"

namespace gitkv::git {
namespace {

constexpr const char* kPackedRefs = "packed-refs";
constexpr size_t kHexSize = 2 * ObjectId::kSize;

/// A ref's line in `packed-refs`, and the line after it that says what an annotated tag points to.
struct PackedRef {
  std::string_view name;
  std::string_view text;
};

/// Sorted. It leaves the header in `text`.
std::vector<PackedRef> parse_packed(std::string_view& text) {
  std::string_view rest = text;
  if (rest.starts_with('#')) take_until(rest, '\n');
  text.remove_suffix(rest.size());
  std::vector<PackedRef> refs;
  while (!rest.empty()) {
    const std::string_view start = rest;
    const std::string_view line = take_until(rest, '\n');
    if (rest.starts_with('^')) take_until(rest, '\n');
    refs.push_back({line.substr(std::min(line.size(), kHexSize + 1)), start.substr(0, start.size() - rest.size())});
    if (refs.back().name.empty() || !refs.back().text.ends_with('\n')) {
      throw Error(Fault::damaged, "the repository's packed-refs is damaged; run `git fsck` there");
    }
  }
  if (!std::ranges::is_sorted(refs, {}, &PackedRef::name)) std::ranges::sort(refs, {}, &PackedRef::name);
  return refs;
}

std::string cannot_lock(std::string_view name, std::string_view why) {
  return std::string("cannot lock ref '").append(name).append("': ").append(why);
}

}  // namespace

RefRewrite::RefRewrite(Path git_directory, std::span<const RefUpdate> updates)
    : git_directory_(std::move(git_directory)), directory_(git_directory_, O_RDONLY), updates_(updates) {}

RefRewrite::~RefRewrite() {
  if (holds_packed_lock_) unlinkat(directory_.descriptor(), "packed-refs.lock", 0);
}

bool RefRewrite::lock(std::string_view name) const {
  const std::string path = std::string(name) + ".lock";
  // Another name for a file costs a fraction of a new one, though not every filesystem has links.
  if (linkat(directory_.descriptor(), kPushJournal, directory_.descriptor(), path.c_str(), 0) == 0) return true;
  if (errno == ENOENT) make_directories((git_directory_ / path).parent_path());
  const File made(openat(directory_.descriptor(), path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (made.descriptor() < 0 && errno != EEXIST) throw_system_error("cannot lock " + printable(name));
  return made.descriptor() >= 0;
}

std::optional<std::string> RefRewrite::loose_text(const std::string& name) const {
  const File file(openat(directory_.descriptor(), name.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.descriptor() < 0 && errno == ENOENT) return std::nullopt;
  if (file.descriptor() < 0) throw_system_error("cannot open " + printable(name));
  return file.read_rest();
}

std::optional<std::string> RefRewrite::prepare() {
  holds_packed_lock_ = lock(kPackedRefs);
  if (!holds_packed_lock_) return cannot_lock(kPackedRefs, "packed-refs.lock exists");
  const std::string before = loose_text(kPackedRefs).value_or("# pack-refs with: peeled fully-peeled sorted \n");
  std::string_view header = before;
  const std::vector<PackedRef> refs = parse_packed(header);

  std::vector<const RefUpdate*> sorted;
  for (const RefUpdate& update : updates_) {
    sorted.push_back(&update);
    if (update.to) last_moved_ = &update;
  }
  std::ranges::sort(sorted, {}, &RefUpdate::name);
  packed_ = with_room(before.size() + updates_.size() * 2 * (kHexSize + 8));
  packed_ += header;
  auto next = refs.begin();
  for (const RefUpdate* update : sorted) {
    const std::string& name = update->name;
    if (!lock(name)) return cannot_lock(name, name + ".lock exists");
    for (; next != refs.end() && next->name < name; ++next) packed_ += next->text;
    const std::string_view packed = next != refs.end() && next->name == name ? (next++)->text : "";
    const std::optional<std::string> loose = loose_text(name);
    const std::string_view present = (loose ? *loose : packed).substr(0, kHexSize);
    if ((loose || !packed.empty() ? ObjectId::from_hex(present) : ObjectId()) != update->from) {
      return cannot_lock(name, "it is not where it was expected");
    }
    const auto beneath = std::ranges::lower_bound(next, refs.end(), name + "/", {}, &PackedRef::name);
    if (beneath != refs.end() && beneath->name.starts_with(name + "/")) return cannot_lock(name, "refs lie beneath it");

    if (update == last_moved_) {
      packed_ += packed;
      continue;
    }
    if (loose) loose_.push_back(name);
    if (update->to) packed_.append(update->to.hex()).append(" ").append(name).append("\n");
  }
  for (; next != refs.end(); ++next) packed_ += next->text;
  return std::nullopt;
}

void RefRewrite::commit() {
  replace(kPackedRefs, packed_);
  directory_.sync();
  std::set<Path> directories;
  for (const std::string& name : loose_) {
    if (unlinkat(directory_.descriptor(), name.c_str(), 0) != 0) throw_system_error("cannot move " + printable(name));
    directories.insert(Path(name).parent_path());
  }
  for (const Path& directory : directories) sync_path(git_directory_ / directory);
  if (last_moved_ != nullptr) replace(last_moved_->name, last_moved_->to.hex() + "\n");
}

void RefRewrite::replace(const std::string& name, std::string_view content) const {
  // git writes there too, and only while it holds the lock that we do.
  const Path draft = git_directory_ / "packed-refs.new";
  write_durably(draft, content, 0666);
  if (rename(draft.c_str(), (git_directory_ / name).c_str()) != 0) throw_system_error("cannot move " + printable(name));
}

}  // namespace gitkv::git
