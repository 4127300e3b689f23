#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <functional>
#include "engine/git/address.h"
#include "engine/git/host_time.h"
#include "engine/git/pack_reader.h"

namespace gitkv::git {

class Transport;
struct HttpAccess;
struct Pack;

/// Full ref names, and what they point to.
using Refs = std::map<std::string, ObjectId, std::less<>>;

/// What `name` points to; zeros if it is missing.
ObjectId target(const Refs& refs, std::string_view name);

/// Zeros in `from` mean that the ref must not exist, and in `to` that it is deleted.
struct RefUpdate {
  std::string name;
  ObjectId from;
  ObjectId to;
};

/// Adds to `updates` what turns the refs `from` into the refs `to`.
void add_updates(const Refs& from, const Refs& to, std::vector<RefUpdate>& updates);

struct Fetch {
  /// Commits, with all that they reach, or single blobs. One that is Unfetchable fails the whole fetch.
  std::vector<ObjectId> wants;
  /// A commit to leave out, with all that it reaches.
  std::optional<ObjectId> have;
  bool without_parents = false;
  /// Not every host allows this.
  bool without_blobs = false;
  /// An object that is too large isn't an error, but ends what is read of the pack. Commits come first.
  bool may_be_partial = false;
  /// For the pack, and for any one object in it.
  uint64_t bytes_max = uint64_t{2} << 30;
  PackLimits limits;
};

struct PushAbilities {
  bool takes_thin_packs = false;
};

/// Something that objects can be fetched from.
class Fetcher {
 public:
  Fetcher() = default;
  Fetcher(const Fetcher&) = delete;
  Fetcher& operator=(const Fetcher&) = delete;
  virtual ~Fetcher() = default;

  virtual PackReader fetch(const Fetch& fetch, const Patience& patience) = 0;
};

/// Fetches in one request or, if something is Unfetchable, in ever smaller ones, until that want stands alone. `take`
/// gets each pack with the wants that it holds, and `lose` each of the others.
void fetch_apart(Fetcher& fetcher, const Fetch& fetch,
                 const std::function<void(const std::vector<ObjectId>&, const PackReader&)>& take,
                 const std::function<void(ObjectId, const Error&)>& lose, const Patience& patience);

/// A Git repository, spoken to in Git's wire protocol. Nothing here downloads the whole list of refs unless it is
/// asked for, which git and libgit2 both do before each push. Safe for many threads.
class Remote final : public Fetcher {
 public:
  /// Doesn't connect. Fetched packs go in `scratch`.
  Remote(Address address, Path scratch);
  ~Remote() override;

  [[nodiscard]] const Address& address() const { return address_; }

  /// The refs that start with any of `prefixes`.
  Refs list_refs(const std::vector<std::string>& prefixes, const Patience& patience);
  PackReader fetch(const Fetch& fetch, const Patience& patience) override;

  /// Makes all the `updates` or none, each only if its ref is still at `from`. Returns the server's words if it made
  /// none. If this throws, the push may or may not have happened.
  std::optional<std::string> push(const std::vector<RefUpdate>& updates, const Pack& pack, const Patience& patience);
  /// Throws unless we may push, and the server can do it atomically; one that can't would ignore the request to.
  PushAbilities require_atomic_push(const Patience& patience);
  /// See Transport for these.
  std::optional<HostTime> clock(const Patience& patience);
  FileLock take_turn(const Patience& patience);
  HttpAccess* http();

 private:
  Address address_;
  Path scratch_;
  std::unique_ptr<Transport> transport_;
};

}  // namespace gitkv::git
