#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/git/local_refs.h"
#include "engine/git/local_repository.h"
#include "engine/git/transport.h"

namespace gitkv::git {
namespace {

constexpr size_t kFewRefsMax = 16;
constexpr size_t kSmallPackBytesMax = 256 << 10;

using Receive = std::function<std::optional<std::string>(std::span<const RefUpdate> updates, std::string_view pack)>;

Program receive_pack(const LocalRepository& repository, std::span<const RefUpdate> updates) {
  // One pack a push is one file to flush, where loose objects would be many.
  std::vector<std::string> settings{"core.fsync=all",
                                    "receive.unpackLimit=1",
                                    "receive.autogc=false",
                                    "receive.denyNonFastForwards=false",
                                    "receive.denyDeletes=false",
                                    "core.logAllRefUpdates=false"};
  if (updates.size() <= kFewRefsMax) {
    // To check that a push is whole, git reads the commit of every ref that isn't hidden. It also lists them all, as
    // those of an alternate of the pushed objects' quarantine, unless a prefix rules them out.
    settings.insert(settings.end(), {"receive.hideRefs=refs", "core.alternateRefsPrefixes=refs/none/"});
    for (const RefUpdate& update : updates) settings.push_back("receive.hideRefs=!" + update.name);
  }
  std::vector<std::string> arguments;
  for (const std::string& setting : settings) arguments.insert(arguments.end(), {"-c", setting});
  arguments.insert(arguments.end(), {"receive-pack", "--stateless-rpc", repository.git_directory()});
  return git_program(std::move(arguments));
}

/// Spares git the indexing of a pack whose ids we know, and the flush of each ref. It still moves the first few refs,
/// and the rest follow only if it finds all that those reach: for a revision, every value that the others name.
std::optional<std::string> push_in_bulk(const LocalRepository& repository, std::span<const RefUpdate> updates,
                                        const Pack& pack, const Receive& receive) {
  constexpr size_t kLeadingRefsMax = 2;
  // A deletion would have git want the lock of packed-refs.
  // And only a pack that we install is safe from a repack until our refs name it.
  const size_t leading = updates.size() <= kFewRefsMax || pack.is_thin ? updates.size()
                         : updates[1].to                               ? kLeadingRefsMax
                                                                       : 1;
  std::optional<RefRewrite> rewrite;
  if (leading < updates.size()) {
    if (auto refusal = rewrite.emplace(repository.git_directory(), updates.subspan(leading)).prepare()) return refusal;
  }
  const bool installs = !pack.is_thin && !pack.objects.empty();
  const Path keep = installs ? repository.install(pack) : Path();
  std::optional<std::string> refusal = installs ? receive(updates.first(leading), PackWriter().finish().bytes)
                                                : receive(updates.first(leading), pack.bytes);
  if (rewrite && !refusal) {
    repository.flush_refs();
    rewrite->commit();
  }
  if (installs && unlink(keep.c_str()) != 0) throw_system_error("cannot remove " + printable(keep.native()));
  return refusal;
}

class LocalTransport final : public Transport {
 public:
  explicit LocalTransport(Path path) : path_(std::move(path)) {}

  void upload_pack(std::string_view request, const PacketSink& answer, const Patience& patience) override {
    const LocalRepository repository(path_);
    // Looking for deltas takes longer than the pipe would.
    Program program = git_program({"-c", "pack.window=0", "-c", "uploadpack.allowFilter=true", "upload-pack",
                                   "--stateless-rpc", "--strict", repository.git_directory()});
    program.environment["GIT_PROTOCOL"] = "version=2";
    check(exchange(program, request, answer, patience));
    // The outbox lets go of a write once it is seen here.
    repository.flush_unfinished_push();
  }

  std::optional<PackReader> read_blobs(const std::vector<ObjectId>& ids) override {
    return PackReader::of_blobs(LocalRepository(path_).git_directory() / "objects/pack", ids);
  }

  std::optional<std::string> push(std::span<const RefUpdate> updates, const Pack& pack,
                                  const Patience& patience) override {
    const LocalRepository repository = writable_repository();
    const FileLock journal = repository.begin_push(updates, patience);
    const Receive receive = [&](std::span<const RefUpdate> some, std::string_view bytes) {
      Program program = receive_pack(repository, some);
      program.inherited_lock = journal.file().descriptor();
      return push_through([&](auto request, auto& answer) { check(exchange(program, request, answer, patience)); },
                          some, bytes);
    };
    const bool is_bulky = updates.size() > kFewRefsMax || pack.bytes.size() > kSmallPackBytesMax;
    std::optional<std::string> refusal;
    try {
      refusal = is_bulky && updates.front().to && repository.is_plain(patience)
                    ? push_in_bulk(repository, updates, pack, receive)
                    : receive(updates, pack.bytes);
    } catch (const Error& error) {
      if (error.fault() == Fault::io || error.fault() == Fault::no_space) repository.throw_disk_failure(error);
      throw;
    }
    repository.end_push(journal, updates.size());
    return refusal;
  }

  std::string push_capabilities(const Patience& patience) override {
    return read_capabilities([&](const Sink& sink) {
      check(run(git_program({"receive-pack", "--advertise-refs", writable_repository().git_directory()}), patience,
                sink));
    });
  }

  std::optional<HostTime> clock(const Patience& /*patience*/) override {
    // The filesystem's clock is a second opinion, and on a network share it is the server's.
    const File stamp(writable_repository().git_directory() / "gitkv-turn", O_RDWR | O_CREAT);
    struct statx status {};
    stamp.write("\n");
    statx(stamp.descriptor(), "", AT_EMPTY_PATH, STATX_MTIME, &status);
    const Time own = wall_time();
    return HostTime{own, std::max(own, to_time({status.stx_mtime.tv_sec, status.stx_mtime.tv_nsec}))};
  }

  FileLock take_turn(const Patience& patience) override {
    return take_fair_lock(writable_repository().git_directory() / "gitkv-turn", patience);
  }

 private:
  [[nodiscard]] LocalRepository writable_repository() const {
    LocalRepository repository(path_);
    if (access(repository.git_directory().c_str(), W_OK) != 0) {
      throw Error(Fault::denied, "this user may not write to " + printable(path_.native()) + "; check its permissions");
    }
    return repository;
  }

  static Exit exchange(Program& program, std::string_view request, const PacketSink& answer, const Patience& patience) {
    program.input = request;
    program.silence_max = kPushSilenceMax;
    PacketParser parser(answer);
    return run(program, patience, [&](std::string_view bytes) { parser.feed(bytes); });
  }

  void check(const Exit& exit) const {
    if (exit.status == 0) return;
    const std::string cause = exit.errors.empty() ? "status " + std::to_string(exit.status) : one_line(exit.errors);
    throw Error(Fault::unreachable, "git failed in " + printable(path_.native()) + ": " + cause);
  }

  Path path_;
};

}  // namespace

std::unique_ptr<Transport> local_transport(const Address& address) {
  return std::make_unique<LocalTransport>(address.path);
}

}  // namespace gitkv::git
