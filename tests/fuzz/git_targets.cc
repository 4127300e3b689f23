// What a Git server sends.

#include <libdeflate.h>

#include <map>

#include "engine/base/handle.h"
#include "engine/git/delta.h"
#include "engine/git/object_hash.h"
#include "engine/git/object_parser.h"
#include "engine/git/pack_file.h"
#include "engine/git/pkt_line.h"
#include "engine/git/remote.h"
#include "engine/git/transport_push.h"
#include "tests/fuzz/target.h"

namespace gitkv::fuzz {
namespace {

using namespace std::string_literals;

constexpr uint64_t kObjectBytesMax = 1 << 20;

/// The input is the answer to a push, which nests one stream of packets in another.
void run_packets(std::string_view input) {
  const auto packets_in = [&](size_t piece_size) {
    std::vector<std::optional<std::string>> packets;
    git::PacketParser parser([&](git::Packet packet) { packets.emplace_back(packet); });
    for (size_t at = 0; at < input.size(); at += piece_size) parser.feed(input.substr(at, piece_size));
    return packets;
  };
  expect(packets_in(input.size()) == packets_in(3), "packets don't depend on how the bytes arrive");
  const std::vector<git::RefUpdate> updates{{"refs/heads/a"}};
  const auto answer = [&](std::string_view /*request*/, const git::PacketSink& sink) {
    git::PacketParser(sink).feed(input);
  };
  const std::string refusal = git::push_through(answer, updates, "").value_or("");
  expect(printable(refusal) == refusal, "a refusal is printable");
}

std::vector<std::string> packet_seeds() {
  const auto report = [](const char* verdict) {
    return git::pkt_line("\2remote words") + "0005\1" +
           git::pkt_line("\1" + git::pkt_line("unpack ok") + git::pkt_line(verdict) + "0000") + "0000";
  };
  return {report("ok refs/heads/a"), report("ng refs/heads/a hook declined")};
}

/// The input is a base, a NUL, and what serves both as a delta and as a target.
void run_delta(std::string_view input) {
  const std::string_view base = take_until(input, '\0');
  if (const auto made = git::apply_delta(base, input, kObjectBytesMax)) {
    expect(made->size() == git::size_after_delta(input), "a delta makes the size that it says");
  }
  if (const auto delta = git::make_delta(base, input)) {
    expect(git::apply_delta(base, *delta, input.size()) == input, "our delta makes its target");
  }
}

std::vector<std::string> delta_seeds() {
  const std::string base = "A text that is long enough for a part of it to be worth a copy, and then some more of it.";
  const std::string target = "New. " + base + base;
  return {base + '\0' + target, base + '\0' + git::make_delta(base, target).value()};
}

/// A pack's items, without its checksum. Each in the recipe is its kind, its size, its base if it is a delta, and its
/// content, which is compressed here: a fuzzer would hardly get past zlib's checksum.
std::string pack_from(std::string_view recipe) {
  static const Handle<libdeflate_compressor, libdeflate_free_compressor> deflater(libdeflate_alloc_compressor(1));
  const auto take = [&](size_t size) {
    const std::string_view taken = recipe.substr(0, size);
    recipe.remove_prefix(taken.size());
    return taken;
  };
  std::string items;
  uint64_t count = 0;
  for (; !recipe.empty(); ++count) {
    const unsigned kind = git::big_endian(take(1)) & 7;
    const size_t size = git::big_endian(take(1));
    items += {static_cast<char>(0x80 | kind << 4 | (size & 0x0f)), static_cast<char>(size >> 4)};
    items += take(kind == git::kIdDelta ? ObjectId::kSize : kind == git::kOffsetDelta ? 1 : 0);
    const std::string_view content = take(size);
    std::string stream(size + 64, '\0');
    items.append(
        stream, 0,
        libdeflate_zlib_compress(deflater.get(), content.data(), content.size(), stream.data(), stream.size()));
  }
  std::string pack(git::kPackSignature);
  git::append_big_endian(pack, count, git::kPackHeaderSize - pack.size());
  return pack + items;
}

/// The input is a pack without its checksum, or else a recipe for one.
void run_pack(std::string_view input) {
  std::string bytes = input.starts_with(git::kPackSignature) ? std::string(input) : pack_from(input);
  bytes += git::Hasher().add(bytes).finish().bytes();
  std::map<ObjectId, uint64_t> offsets;
  git::PackFile pack(File::in_memory(bytes), {kObjectBytesMax, 4 * kObjectBytesMax},
                     [&](ObjectId id) { return offsets.contains(id) ? offsets.at(id) : std::optional<uint64_t>(); });
  pack.scan([&](const git::Placement& found) { offsets.emplace(found.id, found.offset); }, {});
  for (const auto& [id, offset] : offsets) {
    const auto [type, size] = pack.summary(offset);
    const std::string content = pack.content(offset);
    expect(content.size() == size && git::hash_object(type, content) == id, "an object is what its id says");
    if (type == git::ObjectType::commit) git::ObjectParser().commit(content);
    if (type == git::ObjectType::tree) git::ObjectParser().blob_in(content, "file");
  }
}

std::vector<std::string> pack_seeds() {
  const auto item = [](unsigned kind, std::string_view base, const std::string& content) {
    return std::string{static_cast<char>(kind), static_cast<char>(content.size())}.append(base).append(content);
  };
  const std::string text(80, 'x');
  const ObjectId id = git::hash_object(git::ObjectType::blob, text);
  const std::string whole = item(3, "", text);
  const std::string distance(1, static_cast<char>(pack_from(whole).size() - git::kPackHeaderSize));
  const std::string who = " a <a@invalid> 1 +0000\n";
  const std::string recipe = item(git::kIdDelta, id.bytes(), *git::make_delta(text, text + "y")) + whole +
                             item(git::kOffsetDelta, distance, *git::make_delta(text, text + "z")) +
                             item(2, "", "100644 file\0"s.append(id.bytes())) +
                             item(1, "", "tree " + id.hex() + "\nauthor" + who + "committer" + who + "\n");
  return {recipe, pack_from(recipe)};
}

}  // namespace

std::vector<Target> git_targets() {
  return {{"packets", run_packets, packet_seeds}, {"delta", run_delta, delta_seeds}, {"pack", run_pack, pack_seeds}};
}

}  // namespace gitkv::fuzz
