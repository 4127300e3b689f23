#include "engine/git/local_repository.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <numeric>

#include "engine/git/pack_index.h"
#include "engine/git/pack_writer.h"
#include "engine/git/transport.h"

namespace gitkv::git {
namespace {

namespace files = std::filesystem;

constexpr size_t kPacksMax = 24;
constexpr size_t kLargePacksMax = 64;
constexpr size_t kLooseRefsMax = 2000;
constexpr const char* kPackDraft = "objects/pack/tmp_pack_gitkv";
/// How git starts the `.keep` of a push under way.
constexpr std::string_view kKeptForPush = "receive-pack";
constexpr const char* kPackingMark = "packed-refs";

bool path_exists(const Path& path) {
  std::error_code ignored;
  return files::exists(path, ignored);
}

std::vector<Path> names_in(const Path& directory, std::string_view suffix) {
  std::error_code ignored;
  std::vector<Path> paths;
  for (const auto& item : files::directory_iterator(directory, ignored)) {
    if (item.path().native().ends_with(suffix)) paths.push_back(item.path());
  }
  return paths;
}

/// 0 if the file is missing.
ino_t inode_of(const Path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

/// Ours are links to the `journal`. Any other may be that of a git that is at work, and is given a while to go.
void remove_abandoned(const std::vector<Path>& locks, const Path& journal) {
  const auto remove = [](const Path& lock) {
    if (unlink(lock.c_str()) != 0 && errno != ENOENT) throw_system_error("cannot remove " + printable(lock.native()));
  };
  const ino_t ours = inode_of(journal);
  std::vector<std::pair<Path, ino_t>> others;
  for (const Path& lock : locks) {
    const ino_t inode = inode_of(lock);
    if (inode == ours) remove(lock);
    if (inode != ours && inode != 0) others.emplace_back(lock, inode);
  }
  Patience(std::chrono::seconds(2)).await([&] {
    std::erase_if(others, [](const auto& other) { return inode_of(other.first) != other.second; });
    return others.empty();
  });
  for (const auto& [lock, inode] : others) remove(lock);
}

void empty_journal(const File& journal) {
  if (ftruncate(journal.descriptor(), 0) != 0) throw_system_error("cannot write the push journal");
  journal.rewind();
}

/// How many objects `repack --geometric=2` would copy, of packs that hold so many.
uint64_t objects_to_roll_up(std::vector<uint64_t> counts) {
  std::ranges::sort(counts);
  auto kept = counts.end();
  while (kept - counts.begin() > 1 && kept[-1] >= 2 * kept[-2]) --kept;
  uint64_t sum = std::accumulate(counts.begin(), kept, uint64_t{0});
  for (; kept != counts.end() && *kept < 2 * sum; ++kept) sum += *kept;
  return sum;
}

}  // namespace

void write_durably(const Path& path, std::string_view content, unsigned mode) {
  unlink(path.c_str());
  const File file(path, O_WRONLY | O_CREAT | O_EXCL, mode);
  file.write(content);
  file.sync();
}

LocalRepository::LocalRepository(const Path& path)
    : git_directory_(path_exists(path / ".git/HEAD") ? path / ".git" : path) {
  if (path_exists(git_directory_ / "HEAD") && path_exists(git_directory_ / "objects")) return;
  const std::string shown = printable(path.native());
  if (access(path.c_str(), R_OK | X_OK) != 0 && errno == EACCES) {
    throw Error(Fault::denied, "this user may not read " + shown + "; check its permissions");
  }
  if (is_vacant(path)) {
    throw Error(Fault::no_store, "there is no store at " + shown + "; check the path, or make one with `gitkv init`");
  }
  throw Error(Fault::no_store, shown + " is neither a Git repository nor empty; check the path");
}

bool LocalRepository::is_vacant(const Path& path) {
  std::error_code ignored;
  return !path_exists(path) || (files::is_directory(path, ignored) && files::is_empty(path, ignored));
}

void LocalRepository::create(const Path& path) {
  make_directories(path.parent_path());
  const TemporaryDirectory nursery(path.parent_path());
  const Path made = nursery.path() / "store";
  // It may come to hold secrets, whatever the modes of the files in it say.
  make_directories(made, 0700);
  const Exit exit = run(git_program({"init", "--quiet", "--bare", "--initial-branch=main", "--template=", made}), {});
  if (exit.status != 0) throw Error(Fault::io, "git init failed: " + one_line(exit.errors));
  make_directories(made / "hooks");
  for (const auto& item : files::recursive_directory_iterator(made)) sync_path(item.path());
  sync_path(made);
  if (rename(made.c_str(), path.c_str()) != 0 && errno != ENOTEMPTY) {
    throw_system_error("cannot make a repository at " + printable(path.native()));
  }
  sync_path(path.parent_path());
}

FileLock LocalRepository::begin_push(std::span<const RefUpdate> updates, const Patience& patience) const {
  FileLock journal(git_directory_ / kPushJournal, patience);
  if (const std::string dead = journal.file().read_rest(); !dead.empty()) {
    clear_locks_of_dead_push(dead);
    flush_refs();
    empty_journal(journal.file());
  }
  std::string names;
  for (const RefUpdate& update : updates) names.append(update.name) += '\n';
  try {
    journal.file().write(names);
    journal.file().sync();
  } catch (const Error& error) {
    throw_disk_failure(error);
  }
  return journal;
}

void LocalRepository::throw_disk_failure(const Error& cause) const {
  throw Error(Fault::unreachable,
              "the disk that holds " + printable(git_directory_.native()) + " failed: " + cause.what());
}

bool LocalRepository::is_plain(const Patience& patience) const {
  constexpr const char* kSettings =
      "^(core\\.(hookspath|sharedrepository)|(extensions|hook)\\..*|"
      "(receive|transfer)\\.(fsckobjects|hiderefs|maxinputsize|procreceiverefs|updateserverinfo))$";
  constexpr int kNoneFound = 1;
  const Path hooks = git_directory_ / "hooks";
  return git_directory_.filename() != ".git" && names_in(hooks, "").size() == names_in(hooks, ".sample").size() &&
         run(git_program({"--git-dir", git_directory_, "config", "--get-regexp", kSettings}), patience).status ==
             kNoneFound;
}

void LocalRepository::install_file(const Path& path, std::string_view content) const {
  const Path draft = git_directory_ / kPackDraft;
  try {
    write_durably(draft, content, 0444);
    if (rename(draft.c_str(), path.c_str()) != 0) throw_system_error("cannot add a pack");
  } catch (const Error&) {
    unlink(draft.c_str());
    throw;
  }
}

Path LocalRepository::install(const Pack& pack) const {
  const std::string_view checksum = std::string_view(pack.bytes).substr(pack.bytes.size() - ObjectId::kSize);
  const Path directory = git_directory_ / "objects/pack";
  const auto add = [&](const char* ending, std::string_view content) {
    Path path = directory / ("pack-" + to_hex(checksum) + ending);
    install_file(path, content);
    return path;
  };
  std::future<std::string> index =
      std::async(std::launch::async, [&] { return encode_pack_index(pack.bytes, pack.objects); });
  Path keep = add(".keep", kKeptForPush);
  add(".pack", pack.bytes);
  add(".idx", index.get());
  sync_path(directory);
  return keep;
}

void LocalRepository::flush_refs() const {
  for (const char* directory : {"objects/pack", "refs/heads", "refs/tags", "."}) {
    if (path_exists(git_directory_ / directory)) sync_path(git_directory_ / directory);
  }
}

void LocalRepository::flush_unfinished_push() const {
  std::error_code missing;
  if (files::file_size(git_directory_ / kPushJournal, missing) > 0 && !missing) flush_refs();
}

void LocalRepository::end_push(const FileLock& journal, size_t ref_count) const {
  // After a deletion, git only warns if it fails to remove a lock.
  journal.file().rewind();
  clear_ref_locks(journal.file().read_rest());
  flush_refs();
  tidy(journal, ref_count);
  empty_journal(journal.file());
  // A hook may have left a process behind that shares the descriptor.
  flock(journal.file().descriptor(), LOCK_UN);
}

void LocalRepository::clear_ref_locks(std::string_view refs) const {
  std::vector<Path> locks;
  while (!refs.empty()) {
    const std::string ref(take_until(refs, '\n'));
    if (ref.starts_with("refs/") && !contains(ref, "..")) locks.push_back(git_directory_ / (ref + ".lock"));
  }
  remove_abandoned(locks, git_directory_ / kPushJournal);
}

void LocalRepository::clear_locks_of_dead_push(std::string_view refs) const {
  clear_ref_locks(refs);
  std::error_code ignored;
  std::vector<Path> locks{git_directory_ / "HEAD.lock", git_directory_ / "packed-refs.new",
                          git_directory_ / "packed-refs.lock"};
  if (contains(refs, kPackingMark)) {
    // Packing locks each ref in turn, whichever the push named.
    for (const auto& item : files::recursive_directory_iterator(git_directory_ / "refs", ignored)) {
      if (item.path().extension() == ".lock") locks.push_back(item.path());
    }
  }
  remove_abandoned(locks, git_directory_ / kPushJournal);
  files::remove(git_directory_ / kPackDraft, ignored);
  for (const auto& item : files::directory_iterator(git_directory_ / "objects/pack", ignored)) {
    const bool is_keep = item.path().extension() == ".keep";
    if (is_keep && File(item.path(), O_RDONLY).read_rest().starts_with(kKeptForPush)) files::remove(item, ignored);
  }
}

Exit LocalRepository::maintain(std::vector<std::string> arguments, const FileLock& journal) const {
  arguments.insert(arguments.begin(), {"--git-dir", git_directory_, "-c", "core.fsync=all"});
  Program program = git_program(std::move(arguments));
  program.silence_max = Duration::max();
  program.inherited_lock = journal.file().descriptor();
  return run(program, {});
}

void LocalRepository::prune(bool thoroughly, const Patience& patience) const {
  if (!thoroughly && git_directory_.filename() == ".git") return;
  const FileLock journal = begin_push({}, patience);
  for (const std::vector<std::string>& arguments :
       {std::vector<std::string>{"repack", "-a", "-d", "-q", "-n", "--no-write-bitmap-index"},
        std::vector<std::string>{"prune", thoroughly ? "--expire=all" : "--expire=1.hour.ago"}}) {
    const Exit exit = maintain(arguments, journal);
    if (exit.status != 0) throw Error(Fault::io, "cannot prune the repository: " + one_line(exit.errors));
  }
  end_push(journal, 0);
}

void LocalRepository::tidy(const FileLock& journal, size_t ref_count) const {
  // A failure here costs only speed, and the next push tries again.
  const auto git = [&](std::vector<std::string> arguments) { maintain(std::move(arguments), journal); };
  // Many objects take seconds to repack, which a small push must not pay for. So large packs are left alone until
  // there are too many of those.
  constexpr uint64_t kManyObjects = 20'000;
  std::vector<uint64_t> small_counts;
  std::vector<Path> large;
  for (const Path& index : names_in(git_directory_ / "objects/pack", ".idx")) {
    const uint64_t count = PackIndex::estimate_count(index);
    count < kManyObjects ? small_counts.push_back(count) : large.push_back(Path(index).replace_extension(".keep"));
  }
  const bool takes_large = large.size() > kLargePacksMax;
  const bool repack = takes_large || small_counts.size() > kPacksMax;
  if (repack) {
    // git has added a whole base to each pack that came thin, and only a search makes a delta of it again. That would
    // take most of the time with many objects.
    const bool searches = !takes_large && objects_to_roll_up(small_counts) <= kManyObjects;
    // Not by --keep-pack, which has git before 2.37 delete them. These are cleared as a dead push's are.
    std::erase_if(large, [&](const Path& keep) { return takes_large || path_exists(keep); });
    for (const Path& keep : large) install_file(keep, kKeptForPush);
    git({"repack", "-d", "-q", "-n", "--geometric=2", searches ? "--window=2" : "--window=0",
         "--no-write-bitmap-index"});
    for (const Path& keep : large) {
      if (unlink(keep.c_str()) != 0) throw_system_error("cannot remove " + printable(keep.native()));
    }
    if (!large.empty()) sync_path(git_directory_ / "objects/pack");
  }
  if ((repack || ref_count >= kLooseRefsMax) && names_in(git_directory_ / "refs/heads", "").size() >= kLooseRefsMax) {
    journal.file().write(std::string(kPackingMark) + "\n");
    journal.file().sync();
    git({"pack-refs", "--all"});
    sync_path(git_directory_);
  }
}

}  // namespace gitkv::git
