#include "engine/move/depot.h"

#include <fcntl.h>

#include <set>
#include <utility>

#include <algorithm>
#include "engine/base/error.h"
#include "engine/git/local_repository.h"
#include "engine/git/transport.h"
#include "engine/record/refs.h"

namespace gitkv::move {
namespace {

/// The tips that were last fetched, other than the records', a line each.
constexpr const char* kHavesFile = "haves";

FileLock take_lock(const Path& state_directory) {
  if (std::optional<FileLock> lock = FileLock::try_take(state_directory / "moving")) return std::move(*lock);
  throw Error(Fault::would_block, "this machine is already copying or rotating the store; wait for that to end");
}

std::string lines_of(const std::vector<ObjectId>& ids, std::string_view prefix = "") {
  std::string lines;
  for (const ObjectId& id : ids) lines.append(prefix).append(id.hex()).append("\n");
  return lines;
}

std::vector<ObjectId> ids_in(std::string_view lines) {
  std::vector<ObjectId> ids;
  while (!lines.empty()) {
    if (const std::optional<ObjectId> id = ObjectId::from_hex(take_until(lines, '\n'))) ids.push_back(*id);
  }
  return ids;
}

std::string run_git(std::vector<std::string> arguments, std::string_view input, const Patience& patience) {
  Program program = git::git_program(std::move(arguments));
  program.input = input;
  program.silence_max = Duration::max();
  Exit exit = run(program, patience);
  if (exit.status != 0) throw Error(Fault::io, "git failed on the store's objects: " + one_line(exit.errors));
  return std::move(exit.output);
}

}  // namespace

std::vector<ObjectId> targets_of(const git::Refs& refs) {
  std::set<ObjectId> ids;
  for (const auto& [name, id] : refs) ids.insert(id);
  return {ids.begin(), ids.end()};
}

// With that prefix, a mount removes it once it has been left alone for a day.
Depot::Depot(const Path& state_directory, Address source)
    : lock_(take_lock(state_directory)), path_(state_directory / "tmp-depot"), source_(std::move(source)) {}

void Depot::create(const Patience& patience) {
  if (exists_) return;
  if (!exists(path_ / kHavesFile)) {
    clear();
    run_git({"init", "--quiet", "--bare", "--template=", path_}, "", patience);
    if (source_.scheme == Address::Scheme::local) {
      const Path objects = git::LocalRepository(source_.path).git_directory() / "objects";
      File(path_ / "objects/info/alternates", O_WRONLY | O_CREAT).write(objects.native() + "\n");
    }
    // Git flushes none of its files, and the last one made here says that they are whole.
    for (const auto& item : std::filesystem::recursive_directory_iterator(path_)) sync_path(item.path());
    File(path_ / kHavesFile, O_WRONLY | O_CREAT).sync();
  }
  exists_ = true;
}

std::string Depot::git(std::vector<std::string> arguments, std::string_view input, const Patience& patience) {
  create(patience);
  arguments.insert(arguments.begin(), {"--git-dir", path_});
  return run_git(std::move(arguments), input, patience);
}

void Depot::clear() {
  std::filesystem::remove_all(path_);
  exists_ = false;
}

void Depot::stock(const Address& from, const git::Refs& refs, const Observer& observer, const Patience& patience) {
  constexpr size_t kWantsMax = 100'000;  // A stock server takes a request of 10 MiB.
  const std::vector<ObjectId> tips = targets_of(refs);
  std::set<ObjectId> here;
  for (const Object& object : find(tips, patience)) here.insert(object.id);
  std::vector<ObjectId> wants;
  for (const ObjectId& tip : tips) {
    if (!here.contains(tip)) wants.push_back(tip);
    if (wants.size() == kWantsMax) download(from, std::exchange(wants, {}), observer, patience);
  }
  if (!wants.empty()) download(from, wants, observer, patience);

  git::Refs others = refs;
  std::erase_if(others, [](const auto& ref) { return RecordRef::parse(ref.first).has_value(); });
  File(path_ / kHavesFile, O_WRONLY | O_TRUNC).write(lines_of(targets_of(others)));
}

void Depot::download(const Address& from, const std::vector<ObjectId>& wants, const Observer& observer,
                     const Patience& patience) {
  const std::vector<ObjectId> haves = ids_in(File(path_ / kHavesFile, O_RDONLY).read_rest());
  const Path arriving = path_ / "arriving.pack";
  const File file(arriving, O_WRONLY | O_CREAT | O_TRUNC);
  uint64_t received = 0;
  const Sink keep = [&](std::string_view bytes) {
    file.write(bytes);
    observer.progress("Kilobytes fetched:", (received += bytes.size()) / 1000, 0);
  };
  git::fetch_through(*git::transport_for(from, path_.parent_path()), from, {wants, haves}, keep, patience);
  file.sync();

  // Git sees a pack once it has an index, so a tip is only ever here with all that it reaches.
  const std::string name(trim(git({"index-pack", arriving}, "", patience)));
  for (const char* extension : {".pack", ".idx"})
    std::filesystem::rename(Path(arriving).replace_extension(extension),
                            path_ / "objects/pack" / ("pack-" + name + extension));
  sync_path(path_ / "objects/pack");  // Before the tips are noted as had.
}

void Depot::add(std::string_view pack, const Patience& patience) { git({"index-pack", "--stdin"}, pack, patience); }

std::vector<Object> Depot::find(const std::vector<ObjectId>& ids, const Patience& patience) {
  const std::string answer = git({"cat-file", "--batch-check", "--buffer"}, lines_of(ids), patience);
  std::vector<Object> objects;
  for (std::string_view lines = answer; !lines.empty();) {
    std::string_view line = take_until(lines, '\n');
    const std::optional<ObjectId> id = ObjectId::from_hex(take_until(line, ' '));
    const bool is_blob = take_until(line, ' ') == "blob";
    if (const auto size = parse_integer<uint64_t>(line); id && size) objects.push_back({*id, *size, is_blob});
  }
  return objects;
}

std::vector<ObjectId> Depot::walk(const std::vector<ObjectId>& tips, const std::vector<ObjectId>& known,
                                  const Patience& patience) {
  return ids_in(
      git({"rev-list", "--objects", "--no-object-names", "--stdin"}, lines_of(tips) + lines_of(known, "^"), patience));
}

std::vector<ObjectId> Depot::walk_loosely(const std::vector<ObjectId>& tips, const Patience& patience) {
  return ids_in(
      git({"rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--stdin"},
          lines_of(tips), patience));
}

bool Depot::has_lfs_pointer(const std::vector<ObjectId>& tips, const Patience& patience) {
  constexpr uint64_t kPointerBytesMax = 1024;
  constexpr size_t kBlobsAtOnce = 10'000;
  std::vector<ObjectId> blobs;
  for (const Object& object : find(walk(tips, {}, patience), patience)) {
    if (object.is_blob && object.size < kPointerBytesMax) blobs.push_back(object.id);
  }
  while (!blobs.empty()) {
    const auto start = blobs.end() - static_cast<ptrdiff_t>(std::min(blobs.size(), kBlobsAtOnce));
    const std::string texts = git({"cat-file", "--batch=<blob>", "--buffer"}, lines_of({start, blobs.end()}), patience);
    if (contains(texts, "<blob>\nversion https://git-lfs.github.com/spec/v1\n")) return true;
    blobs.erase(start, blobs.end());
  }
  return false;
}

std::string Depot::pack(const std::vector<ObjectId>& ids, const Patience& patience) {
  // It keeps the deltas that there are, and looks for no more.
  return git({"pack-objects", "--quiet", "--window=0", "--stdout"}, lines_of(ids), patience);
}

}  // namespace gitkv::move
