#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/base/file.h"
#include "engine/base/process.h"
#include "engine/git/address.h"
#include "engine/git/host_time.h"
#include "engine/git/transport_push.h"

namespace gitkv::git {

struct HttpAccess;

/// A server sends keep-alives while it works on a push, but a proxy in front of it may hold them back.
constexpr std::chrono::seconds kPushSilenceMax{120};
constexpr std::chrono::seconds kReadSilenceMax{10};

/// Carries one request to a repository's `upload-pack` or `receive-pack`, and its answer back, without the
/// advertisement that would come first. Any number of threads may use one at once.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// `request` is one protocol v2 command.
  virtual void upload_pack(std::string_view request, const PacketSink& answer, const Patience& patience) = 0;
  /// See Remote.
  virtual std::optional<std::string> push(std::span<const RefUpdate> updates, const Pack& pack,
                                          const Patience& patience) = 0;
  /// The objects, if they are all blobs that can be read where they lie.
  virtual std::optional<PackReader> read_blobs(const std::vector<ObjectId>& /*ids*/) { return std::nullopt; }
  /// What `receive-pack` says it can do, separated by spaces.
  virtual std::string push_capabilities(const Patience& patience) = 0;
  /// Nothing if the host doesn't tell it. Ask after another request.
  virtual std::optional<HostTime> clock(const Patience& patience) = 0;
  /// Where writers can queue instead of racing, waits for this one's turn, which lasts as long as the lock.
  virtual FileLock take_turn(const Patience& /*patience*/) { return {}; }
  /// Null unless the repository is reached by HTTP.
  virtual HttpAccess* http() { return nullptr; }
};

std::unique_ptr<Transport> local_transport(const Address& address);
std::unique_ptr<Transport> http_transport(const Address& address);
/// Its shared connection's socket goes in `scratch`.
std::unique_ptr<Transport> ssh_transport(const Address& address, const Path& scratch);
/// Whichever of those suits the address.
std::unique_ptr<Transport> transport_for(const Address& address, const Path& scratch);

struct PackRequest {
  std::span<const ObjectId> wants;
  /// Commits to leave out, with all that they reach.
  std::span<const ObjectId> haves;
  bool without_parents = false;
  bool without_blobs = false;
};

/// Passes on the bytes of the pack that the repository at `address` answers with.
void fetch_through(Transport& transport, const Address& address, const PackRequest& request, const Sink& pack,
                   const Patience& patience);

/// `git ARGUMENTS`, unaffected by the repository that our caller's environment points at.
Program git_program(std::vector<std::string> arguments);

/// Runs `exchange`, which passes an advertisement to the sink that it is given, only as far as the capabilities:
/// the refs that follow them may be many.
std::string read_capabilities(const std::function<void(const Sink&)>& exchange);

}  // namespace gitkv::git
