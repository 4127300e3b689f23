#include <atomic>

#include "engine/base/error.h"
#include "engine/git/transport.h"

namespace gitkv::git {
namespace {

std::string shell_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char character : text) {
    // git-shell, which many servers run, reads a quote and an exclamation mark only in this form.
    quoted += character == '\'' || character == '!' ? std::string("'\\") + character + "'" : std::string(1, character);
  }
  return quoted + "'";
}

class SshTransport final : public Transport {
 public:
  SshTransport(Address address, const Path& scratch) : address_(std::move(address)), socket_(scratch / "ssh") {}

  void upload_pack(std::string_view request, const PacketSink& answer, const Patience& patience) override {
    // A stock sshd drops GIT_PROTOCOL, but a shell account can set it in the command.
    if (!protocol_in_command_) {
      if (try_upload_pack("git-upload-pack", request, answer, patience)) return;
      protocol_in_command_ = true;
    }
    if (try_upload_pack("GIT_PROTOCOL=version=2 git-upload-pack", request, answer, patience)) return;
    protocol_in_command_ = false;
    throw Error(Fault::no_store, address_.host + " does not speak Git's protocol version 2; it needs git 2.18 or " +
                                     "later, and `AcceptEnv GIT_PROTOCOL` in its sshd_config");
  }

  std::optional<std::string> push(std::span<const RefUpdate> updates, const Pack& pack,
                                  const Patience& patience) override {
    const ReceivePack receive_pack = [&](std::string_view request, const PacketSink& answer) {
      Program program = ssh("git-receive-pack");
      program.input = request;
      program.silence_max = kPushSilenceMax;
      const Outcome outcome = exchange(program, answer, patience);
      check(outcome.exit, outcome.first_line.empty());
    };
    return push_through(receive_pack, updates, pack.bytes);
  }

  std::string push_capabilities(const Patience& patience) override {
    return read_capabilities([&](const Sink& sink) { check(run(ssh("git-receive-pack"), patience, sink), true); });
  }

  std::optional<HostTime> clock(const Patience& patience) override {
    const std::scoped_lock lock(clock_mutex_);
    // Our steady clock stands still while the machine sleeps, so an answer isn't used for long.
    if (!asked_at_ || (told_ && std::chrono::abs(wall_time() - asked_at_->first) > std::chrono::minutes(1))) {
      // Only a shell account answers.
      const Exit exit = run(ssh_running("date +%s"), patience);
      const std::optional<uint32_t> seconds = parse_integer<uint32_t>(trim(exit.output));
      if (exit.status == kSshFailed) check(exit, true);
      told_ = exit.status == 0 && seconds ? to_time({*seconds, 0}) : std::optional<Time>();
      asked_at_.emplace(wall_time(), now());
    }
    return told_ ? HostTime::from(*told_, asked_at_->second) : std::optional<HostTime>();
  }

 private:
  static constexpr int kSshFailed = 255;

  struct Outcome {
    Exit exit;
    std::string first_line;  ///< Of the advertisement.
  };

  bool try_upload_pack(const std::string& command, std::string_view request, const PacketSink& answer,
                       const Patience& patience) {
    const std::string input = std::string(request).append(kFlushPacket);
    Program program = ssh(command);
    program.input = input;
    const Outcome outcome = exchange(program, answer, patience);
    // An older protocol fails at our first line, before it answers anything.
    if (!outcome.first_line.empty() && outcome.first_line != "version 2") return false;
    if (contains(outcome.exit.errors, "unrecognized command")) return false;
    check(outcome.exit, outcome.first_line.empty());
    return true;
  }

  static Outcome exchange(const Program& program, const PacketSink& answer, const Patience& patience) {
    Outcome outcome;
    bool advertising = true;
    PacketParser parser([&](Packet packet) {
      if (!advertising) return answer(packet);
      if (outcome.first_line.empty()) outcome.first_line = chomp(packet.value_or(kFlushPacket));
      advertising = packet.has_value();
    });
    outcome.exit = run(program, patience, [&](std::string_view bytes) { parser.feed(bytes); });
    return outcome;
  }

  [[nodiscard]] Program ssh(const std::string& service) const {
    return ssh_running(service + " " + shell_quoted(address_.path));
  }

  [[nodiscard]] Program ssh_running(const std::string& command) const {
    Program program{.arguments = {environment("GIT_SSH").value_or("ssh")}, .silence_max = kReadSilenceMax};
    if (const auto custom = environment("GIT_SSH_COMMAND"))
      program.arguments = {"sh", "-c", *custom + " \"$@\"", "ssh"};
    program.environment["GIT_PROTOCOL"] = "version=2";
    auto& arguments = program.arguments;
    arguments.insert(arguments.end(), {"-T", "-oBatchMode=yes", "-oSendEnv=GIT_PROTOCOL", "-oConnectTimeout=8",
                                       "-oServerAliveInterval=5", "-oServerAliveCountMax=2"});
    // Each request needs a new upload-pack, since a running one caches refs; they can still share a connection.
    constexpr size_t kSocketPathMax = 85;
    if (socket_.size() <= kSocketPathMax && socket_.find_first_of(" \t\"'%$\\") == std::string::npos) {
      arguments.insert(arguments.end(), {"-oControlMaster=auto", "-oControlPersist=15", "-oControlPath=" + socket_});
    }
    if (!address_.port.empty()) arguments.insert(arguments.end(), {"-p", address_.port});
    arguments.push_back(address_.user.empty() ? address_.host : address_.user + "@" + address_.host);
    arguments.push_back(command);
    return program;
  }

  void check(const Exit& exit, bool before_answering) const {
    if (exit.status == 0) return;
    const std::string said = printable(address_.text) + ": " + one_line(exit.errors);
    if (contains(exit.errors, "Host key verification failed")) {
      throw Error(Fault::denied, "the host key of " + address_.host + " is unknown or has changed; connect once " +
                                     "with ssh to check and accept it");
    }
    if (contains(exit.errors, "ermission") && contains(exit.errors, "denied")) {
      throw Error(Fault::denied, said + " Load a key with access into ssh-agent, or name one in ~/.ssh/config");
    }
    if (exit.status != kSshFailed && before_answering) throw Error(Fault::no_store, said + "; check the path");
    throw Error(Fault::unreachable, "cannot reach " + said + "; check the address and the network");
  }

  Address address_;
  std::string socket_;
  std::atomic<bool> protocol_in_command_ = false;
  std::mutex clock_mutex_;
  std::optional<std::pair<Time, Instant>> asked_at_;
  std::optional<Time> told_;
};

}  // namespace

std::unique_ptr<Transport> ssh_transport(const Address& address, const Path& scratch) {
  return std::make_unique<SshTransport>(address, scratch);
}

}  // namespace gitkv::git
