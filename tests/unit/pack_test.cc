#include <fcntl.h>

#include <algorithm>
#include <random>

#include "engine/base/process.h"
#include "engine/git/local_repository.h"
#include "engine/git/pack_index.h"
#include "engine/git/pack_writer.h"
#include "tests/unit/testing.h"

namespace gitkv::testing {
namespace {

ObjectId add_after(git::PackWriter& writer, std::string_view base, std::string_view content) {
  const ObjectId id = git::hash_object(git::ObjectType::blob, content);
  writer.known_blob({id, content}, {{git::hash_object(git::ObjectType::blob, base), base}});
  return id;
}

/// Versions of a text, each a line longer than the one before.
std::vector<std::string> versions_of_text(size_t count) {
  std::string text;
  std::vector<std::string> versions;
  for (size_t line = 0; line < 1000 + count; ++line) {
    text += "line " + std::to_string(line * 7919) + "\n";
    if (line >= 1000) versions.push_back(text);
  }
  return versions;
}

class Repository {
 public:
  Repository() { git::LocalRepository::create(path); }

  std::string git(std::vector<std::string> arguments, std::string_view input = {}) const {
    arguments.insert(arguments.begin(), {"git", "--git-dir", path});
    const Exit exit = run({.arguments = arguments, .input = input}, {});
    INFO(exit.errors);
    REQUIRE(exit.status == 0);
    return exit.output;
  }

  [[nodiscard]] git::PackReader read(std::string_view pack) const {
    git::PackReader reader(directory.path());
    for (size_t at = 0; at < pack.size(); at += 60'000) reader.append(pack.substr(at, 60'000));
    reader.finish();
    return reader;
  }

  TemporaryDirectory directory{std::filesystem::temp_directory_path()};
  Path path = directory.path() / "store.git";
  git::Remote remote{Address::parse(path.native()), directory.path()};
};

ObjectId blob_id(std::string_view content) { return git::hash_object(git::ObjectType::blob, content); }

TEST_CASE("git and we read our packs, and index them alike") {
  const Repository repository;
  std::mt19937 random(7);
  std::vector<std::string> blobs = versions_of_text(60);
  git::PackWriter writer;
  for (size_t at = 0; at < blobs.size(); ++at) add_after(writer, at == 0 ? "" : blobs[at - 1], blobs[at]);
  for (const size_t size : {0, 1, 200'000, 400'000, 300'000, 5'000'000, 15}) {
    std::string& bytes = blobs.emplace_back(size, 'x');
    if (size != 400'000) std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
    writer.blob(bytes);
    writer.blob(bytes);
  }
  const git::Pack pack = writer.finish();
  CHECK_FALSE(pack.is_thin);
  CHECK(pack.bytes.size() < 5'520'000);

  const std::string name(trim(repository.git({"index-pack", "--stdin", "--strict"}, pack.bytes).substr(5)));
  const File theirs(repository.path / ("objects/pack/pack-" + name + ".idx"), O_RDONLY);
  CHECK(bool(git::encode_pack_index(pack.bytes, pack.objects) == theirs.read_rest()));
  const git::PackReader reader = repository.read(pack.bytes);
  for (const std::string& blob : blobs) CHECK(bool(reader.blob(blob_id(blob), blob.size()) == blob));
  CHECK(fails_with("larger", [&] { (void)reader.blob(blob_id(blobs[5]), blobs[5].size() - 1); }));
  CHECK(fails_with("did not send", [&] { (void)reader.blob(blob_id("other"), 100); }));
}

TEST_CASE("we read git's deltas of either kind, fetched or in place") {
  const Repository repository;
  const std::vector<std::string> versions = versions_of_text(20);
  std::string list;
  std::vector<ObjectId> ids;
  for (const std::string& version : versions) {
    list += repository.git({"hash-object", "-w", "--stdin"}, version);
    ids.push_back(blob_id(version));
  }
  const Path packs = repository.path / "objects/pack";
  CHECK_FALSE(git::PackReader::of_blobs(packs, ids));
  const std::string pack = repository.git({"pack-objects", "--stdout", GENERATE("--delta-base-offset", "-q")}, list);
  REQUIRE(pack.size() < versions[0].size());
  repository.git({"index-pack", "--stdin"}, pack);

  const git::PackReader fetched = repository.read(pack);
  const git::PackReader in_place = git::PackReader::of_blobs(packs, ids).value();
  for (const std::string& version : versions) {
    CHECK(fetched.blob(blob_id(version), version.size()) == version);
    CHECK(in_place.blob_size(blob_id(version)) == version.size());
    CHECK(in_place.blob(blob_id(version), version.size()) == version);
  }
}

TEST_CASE("a pack with any byte changed, or cut anywhere, is refused or holds only what its ids say") {
  const Repository repository;
  const std::string base(300, 'x');
  git::PackWriter writer;
  const std::vector ids{writer.blob(base), add_after(writer, base, base + "y"), writer.blob("short")};
  const std::string pack = writer.finish().bytes;
  const std::string items = pack.substr(0, pack.size() - ObjectId::kSize);
  const auto with_checksum = [](std::string bytes) { return bytes.append(git::Hasher().add(bytes).finish().bytes()); };
  for (size_t at = 0; at < items.size(); ++at) {
    CHECK(fails_with("broken pack", [&] { (void)repository.read(pack.substr(0, at)); }));
    CHECK(fails_with("broken pack", [&] { (void)repository.read(with_checksum(items.substr(0, at))); }));
    for (const int flipped : {0x01, 0x10, 0x80, 0xff}) {
      std::string changed = items;
      changed[at] = static_cast<char>(changed[at] ^ flipped);
      CHECK(fails_with("broken pack", [&] { (void)repository.read(changed + pack.substr(items.size())); }));
      try {
        const git::PackReader reader = repository.read(with_checksum(changed));
        for (const ObjectId& id : ids) CHECK((!reader.has(id) || blob_id(reader.blob(id, 1000)) == id));
      } catch (const Error& error) {
        CHECK(error.fault() == Fault::unreachable);
      }
    }
  }
}

TEST_CASE("a pack is unpacked only within its limits, and while the patience lasts") {
  const std::string base = versions_of_text(1).front();
  git::PackWriter writer;
  writer.blob(base);
  add_after(writer, base, base + base + base);
  const std::string pack = writer.finish().bytes;
  REQUIRE(pack.size() < base.size());
  const auto scan = [&](git::PackLimits limits, const Patience& patience) {
    git::PackReader reader({}, limits);
    reader.append(pack);
    reader.finish(patience);
  };
  CHECK_NOTHROW(scan({3 * base.size(), 5 * base.size()}, {}));
  CHECK(fails_with("larger than it may be", [&] { scan({.object_bytes = 2 * base.size()}, {}); }));
  CHECK(fails_with("unpacks to over", [&] { scan({.total_bytes = 3 * base.size()}, {}); }));
  int looks = 0;
  CHECK(fails_with("interrupted", [&] { scan({}, Patience([&] { return ++looks > 2; })); }));
}

TEST_CASE("many refs move as git would move them: all or none, packed or loose") {
  Repository repository;
  git::PackWriter writer;
  const ObjectId old_commit = writer.commit(writer.tree({}), {}, 1, "old");
  const ObjectId new_commit = writer.commit(writer.tree({}), {}, 1, "new");
  const git::Pack pack = writer.finish();
  const auto name = [](int number) { return "refs/heads/r" + std::to_string(number); };
  const auto push = [&](const std::vector<git::RefUpdate>& updates) {
    return repository.remote.push(updates, pack, {});
  };
  const auto listed = [&] { return repository.remote.list_refs({"refs/heads/r"}, {}); };

  git::Refs before;
  for (int number = 10; number < 40; ++number) before[name(number)] = old_commit;
  std::vector<git::RefUpdate> updates;
  git::add_updates({}, before, updates);
  REQUIRE_FALSE(push(updates));
  REQUIRE(listed() == before);
  repository.git(
      {"-c", "user.name=a", "-c", "user.email=a@invalid", "tag", "-m", "note", "annotated", old_commit.hex()});
  repository.git({"update-ref", name(50) + "/beneath", old_commit.hex()});
  repository.git({"pack-refs", "--all"});
  for (const int loose : {15, 35}) repository.git({"update-ref", name(loose), new_commit.hex()});
  before = listed();

  git::Refs after = before;
  for (int number = 10; number < 45; ++number)
    after[name(number)] = before.contains(name(number)) && number != 15 ? new_commit : old_commit;
  for (const int gone : {35, 36}) after.erase(name(gone));
  updates.clear();
  git::add_updates(before, after, updates);
  if (GENERATE(false, true)) std::swap(updates[5], updates.back());

  for (const size_t stale : {size_t{0}, size_t{3}, size_t{5}, updates.size() - 1}) {
    std::vector<git::RefUpdate> wrong = updates;
    wrong[stale].from = wrong[stale].from == old_commit ? new_commit : old_commit;
    CHECK(push(wrong));
  }
  std::vector<git::RefUpdate> clashing = updates;
  clashing.push_back({name(50), {}, new_commit});
  CHECK(contains(push(clashing).value(), "beneath"));
  const File lock(repository.path / (name(20) + ".lock"), O_WRONLY | O_CREAT);
  CHECK(contains(push(updates).value(), ".lock"));
  REQUIRE(listed() == before);

  REQUIRE_FALSE(push(updates));
  CHECK(listed() == after);
  CHECK(contains(repository.git({"show-ref", "-d"}), old_commit.hex() + " refs/tags/annotated^{}"));
  repository.git({"fsck", "--strict"});
  for (const auto& item : std::filesystem::recursive_directory_iterator(repository.path)) {
    CHECK((item.path().extension() != ".lock" && item.path().extension() != ".keep"));
  }
}

TEST_CASE("a large push is refused if it names a missing value, or if a hook says so") {
  Repository repository;
  git::PackWriter writer;
  const bool has_hook = GENERATE(false, true);
  const ObjectId value = has_hook ? writer.blob("value") : blob_id("value");
  const ObjectId commit = writer.commit(writer.tree({{"file", value}}), {}, 1, "");
  std::vector<git::RefUpdate> updates;
  for (int number = 0; number < 30; ++number) updates.push_back({"refs/heads/r" + std::to_string(number), {}, commit});
  if (has_hook) {
    const Path hooks = repository.directory.path() / GENERATE("store.git/hooks", "elsewhere");
    make_directories(hooks);
    File(hooks / "pre-receive", O_WRONLY | O_CREAT, 0755).write("#!/bin/sh\n! grep -q r29\n");
    if (hooks.filename() == "elsewhere") repository.git({"config", "core.hooksPath", hooks});
  }
  CHECK(repository.remote.push(updates, writer.finish(), {}));
  CHECK(repository.remote.list_refs({"refs/"}, {}).empty());
}

}  // namespace
}  // namespace gitkv::testing
