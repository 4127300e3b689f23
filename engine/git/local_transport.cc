#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/git/local_repository.h"
#include "engine/git/transport.h"

namespace gitkv::git {
namespace {

class LocalTransport final : public Transport {
 public:
  explicit LocalTransport(Path path) : path_(std::move(path)) {}

  void upload_pack(std::string_view request, const PacketSink& answer, const Patience& patience) override {
    const LocalRepository repository(path_);
    Program program = git_program({"upload-pack", "--stateless-rpc", "--strict", repository.git_directory()});
    program.environment["GIT_PROTOCOL"] = "version=2";
    check(exchange(program, request, answer, patience));
    // The outbox lets go of a write once it is seen here.
    repository.flush_unfinished_push();
  }

  void receive_pack(std::string_view request, const std::vector<std::string>& refs, const PacketSink& answer,
                    const Patience& patience) override {
    const LocalRepository repository = writable_repository();
    const FileLock journal = repository.begin_push(refs, patience);
    // One pack a push is one file to flush, where loose objects would be many.
    Program program =
        git_program({"-c", "core.fsync=all", "-c", "receive.unpackLimit=1", "-c", "receive.autogc=false", "-c",
                     "receive.denyNonFastForwards=false", "-c", "receive.denyDeletes=false", "-c",
                     "core.logAllRefUpdates=false", "receive-pack", "--stateless-rpc", repository.git_directory()});
    program.inherited_lock = journal.file().descriptor();
    check(exchange(program, request, answer, patience));
    repository.end_push(journal, refs.size());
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
