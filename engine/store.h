#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/catalog.h"
#include "engine/crypto/password.h"
#include "engine/erasure/reports.h"
#include "engine/git/address.h"
#include "engine/history.h"
#include "engine/relay/strategy.h"
#include "engine/sources/read_mode.h"
#include "engine/status.h"

namespace gitkv {

struct Parts;
class Background;
namespace relay {
class Receiver;
struct ReceiverOptions;
}  // namespace relay
namespace log {
struct Position;
}

/// A key-value store in a Git repository, as one machine sees it.
///
/// Lookups and listings come from a local index, and writes go to a local outbox; only the methods that take a
/// Patience use the network. Any number of threads may share a Store, and any number of processes a state directory.
/// Every failure is an Error.
class Store {
 public:
  struct Options {
    /// $GITKV_STATE_DIR, or gitkv under $XDG_STATE_HOME.
    static Path default_state_root();
    /// $GITKV_PUBLISH.
    static std::optional<relay::Strategy> default_strategy();

    /// Each store has a directory beneath it. Two roots behave as two machines.
    Path state_root = default_state_root();
    uint64_t cache_bytes = uint64_t{1} << 30;
    /// Never pushes, and refuses writes.
    bool read_only = false;
    /// How writes reach the repository. Without one, the store's setting decides.
    std::optional<relay::Strategy> strategy = default_strategy();
    ReadMode read = ReadMode::hedged;
    /// A checkpoint is written at least this often.
    uint64_t checkpoint_revisions = 256;
    PasswordSource password;
  };

  /// Opens the local state, and queues what a dead mount left unfinished. It doesn't contact the repository.
  Store(const Address& address, const Options& options);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  /// gitkv/default.git under $XDG_DATA_HOME.
  static Address default_address();
  [[nodiscard]] const Address& address() const;
  [[nodiscard]] const Path& state_directory() const;
  /// Whether this machine has read the store before, or a cache's copy of it, so that it can do without the repository
  /// for a while.
  bool is_known();
  /// The random name that a known store has for life.
  std::string id();

  // Keeping in step with the repository.

  /// Makes a local repository if it is missing, and starts the log if there is none. Returns whether it did either.
  bool create(const Patience& patience);
  /// Whether the repository has branches that look like records, with or without a log.
  bool has_records(const Patience& patience);
  /// Catches up with the log. Throws Fault::no_store for a repository with neither a log nor records. If the repository
  /// is out of reach it throws too, but readers may then see a cache's later state: see Status::stale.
  void refresh(const Patience& patience);
  /// When this process last began a refresh that worked: the index has all that was published before.
  [[nodiscard]] Time last_refresh() const;
  /// Sends all that is queued, trying again after failures that may pass until the patience or `attempts_max` runs
  /// out. Throws Fault::pending if some of it is then unsent.
  void publish(const Patience& patience, int attempts_max = std::numeric_limits<int>::max());
  /// Tries once to send all that is queued, and doesn't wait for a relay to apply it.
  void send_leftovers(const Patience& patience);
  /// Publishes the batches that other writers relay, until the result is destroyed, which must be before the store is.
  /// From now on this store pushes its own writes. See engine/relay/receiver.h.
  std::unique_ptr<relay::Receiver> start_receiver(const relay::ReceiverOptions& options);
  /// Publishes, rejected writes too; takes in changes made with plain git; and catches up.
  void sync(const Patience& patience);
  /// Logs the changes that were made with plain git.
  void take_in_hand_edits(const Patience& patience);
  /// How often the host may be asked what has changed.
  [[nodiscard]] Duration max_age() const;
  /// Our time, or the host's if that was behind at the last `read_clock`: a fast clock must not expire anything.
  [[nodiscard]] Time exact_time() const;
  void read_clock(const Patience& patience);
  /// Fetches every value, and keeps them whatever the cache's limit.
  void fetch_all(const Patience& patience);

  struct Upkeep {
    /// How stale the index may get; by default, what suits the host.
    std::optional<Duration> max_age;
    /// A store no larger than this is kept whole in the cache.
    uint64_t prefetch_bytes = 64 << 20;
    /// Hears of each new failure.
    std::function<void(const std::string&)> report;
    /// Whether it refreshes at once when Redis tells of a revision.
    bool listens = true;
  };
  /// Refreshes, publishes and prefetches on threads of its own, until `stop_upkeep` or destruction.
  void start_upkeep(const Upkeep& upkeep);
  void stop_upkeep();
  /// Whether some process has upkeep running on this state directory.
  bool is_attended();

  // Reading.

  /// The key with the UUID that it has in this store, which in a sealed one takes the password.
  Key bind(Key key);
  /// The keys as they are now, with this machine's queued writes.
  Catalog present();
  /// These two are as the catalog's, and quicker.
  std::optional<Record> find(const Uuid& uuid);
  bool is_directory(std::string_view path);
  /// As `find`, but leaves out the queued writes.
  Published find_published(const Uuid& uuid);
  /// As `refresh`, `bind` and `find`; but on a machine new to a large store, it reads only that key's part of the log.
  std::optional<Record> find_fresh(const Key& key, const Patience& patience);
  /// The key of any record that the store has known, deleted ones too.
  std::optional<Key> key_of(const Uuid& uuid);
  /// "published", "queued" or "rejected".
  std::string_view state_of(const Record& record);
  /// Where the host serves the present value of a record; nothing if it has no such URLs, or the layout is packed.
  std::optional<std::string> url_of(const Uuid& uuid);
  /// The entry's value, checked against its hash and decrypted.
  Bytes read(const Entry& entry, const Patience& patience);
  /// Null unless it is on this machine.
  Bytes read_cached(const Entry& entry);
  /// Caches `values` in few requests, ahead of reading them.
  void prefetch(const std::vector<Value>& values, const Patience& patience);
  /// Passes on each record with its value, null if it has none, fetching those a few megabytes at a time.
  void for_each_value(const std::vector<Record>& records, const Patience& patience,
                      const std::function<void(const Record&, const Bytes&)>& visit);

  /// Changes whenever anything that the methods above return may have.
  uint64_t version();
  Status status();
  /// How many changes wait to be sent.
  uint64_t queue_length();
  std::vector<Rejection> rejections();

  // Settings and encryption.

  /// One of those in settings.h, as of the last refresh.
  std::string setting(std::string_view name);
  /// Throws Fault::invalid for a bad name or value. A change of layout takes as long as the store is large.
  void configure(std::string_view name, std::string_view value, const Patience& patience);

  enum class Protection { none, password, sealed };
  Protection protection();
  /// Whether we have the store's password; it is asked for if need be. Throws Fault::no_key if it is wrong.
  bool unlock();
  /// Gives the store its first password, or another, and a new key for what is written from now on. Only a store that
  /// has never held anything can be sealed.
  void set_password(std::string_view password, bool seal, const Patience& patience);
  /// Queues every encrypted record anew, under the newest key. Returns how many there are.
  uint64_t rekey(const Patience& patience);
  /// These throw what reading the entry, or writing the key, would for want of the password. The second returns
  /// whether the value would be encrypted, given Change::encrypt.
  void require_readable(const Entry& entry);
  bool check_write(const Key& key, std::optional<bool> encrypt = std::nullopt);

  // The past. A machine reads the whole history the first time that it is asked about it.

  /// Throws Fault::invalid for the future, and Fault::not_retained for a moment that `collect_garbage` has erased.
  Moment resolve(const When& when, const Patience& patience);
  /// The keys as they were then.
  Catalog at(const Moment& moment, const Patience& patience);
  History history(const Patience& patience);
  /// Passes on every change after the revision `since`, or after the last refresh: in order, with no gaps, a batch of
  /// whole revisions at a time. It waits out failures that may pass, telling `report`, until the patience runs out.
  void watch(std::optional<Revision> since, const std::function<void(const std::vector<Entry>&)>& deliver,
             const std::function<void(const std::string&)>& report, const Patience& patience);

  /// How far a reader has followed the log. A new one is before the start.
  using Bookmark = std::shared_ptr<const log::Position>;
  struct News {
    /// Tells this store from one that was at the same address before.
    std::string store_id;
    Revision revision;
    /// If so, `entries` has the last entry of every key, deleted ones too, and all that the reader had is void. That is
    /// the first answer, and the first after an erasure. Otherwise it has every change since the bookmark, in order.
    bool is_whole = false;
    /// The newest revision has as many of users' changes as a push takes, so their writer most likely has more.
    bool is_cut = false;
    std::vector<Entry> entries;
  };
  /// Refreshes, and moves `bookmark` to the repository's newest revision. Queued writes are left out.
  News news(Bookmark& bookmark, const Patience& patience);

  /// Erases the expired records, and the versions that the retention no longer keeps. It needs the host's time, unless
  /// it may `trust_clock`. Upkeep does this once a day.
  Collected collect_garbage(bool trust_clock, const Patience& patience);
  /// Erases all of a key's versions but the present one, with those under its earlier names, and its conflicts.
  Purged purge(const Key& key, const Patience& patience);

  // Writing.

  /// Queues edits that will be published in one revision. On return every process here sees them, and they survive
  /// the death of this one. Values are encrypted as is due; to change only that, the value is read, and may be fetched.
  void write(std::vector<Edit> edits);
  /// Throws Fault::too_large, naming the limit, unless the strategy can carry a change that brings this many bytes.
  /// `write` checks too, except under upkeep: a mount asks first, and must then be able to queue what it took.
  void require_sendable(uint64_t bytes);
  /// Queues the change of a record's key, over whatever has that key now, whose expiry it then takes. If either is
  /// encrypted the result is, and the value is read.
  void move(const Record& record, const Key& to, const Patience& patience = {});
  /// Queues all the writes that `work` makes, or none of them; nothing else changes meanwhile.
  void together(const std::function<void()>& work);
  /// Spends up to some 300 MB of memory, from now on, to speed up work on a great many keys.
  void expect_bulk_work(uint64_t new_keys = 0);
  /// Makes all that was written survive a power cut.
  void flush();

  /// Keeps an edit that isn't ready to be published, in place of the draft `number` if that isn't 0, and returns its
  /// number. Upkeep must be running; when it stops, or this process dies, the draft is queued.
  uint64_t keep_draft(uint64_t number, Edit edit);
  void discard_draft(uint64_t number);
  /// As `write`, and far quicker; but other processes see it only after a few milliseconds, or `await_drafts`. Returns
  /// the entry that results.
  Entry release_draft(uint64_t number);
  /// Makes the drafts that are kept survive a power cut.
  void flush_drafts();
  /// Waits a moment for files that were just closed on a mount to reach the outbox.
  void await_drafts();

  /// Reads the store with `find_published`, and returns edits with conditions on what it read. It throws to give up.
  using Plan = std::function<std::vector<Edit>()>;
  /// An exact write, decided at the repository. It runs `plan` on the newest state, again and again until the
  /// conditions hold there. Throws Fault::pending if the outcome is unknown; after any other failure nothing was
  /// written, nor will be.
  void transact(const Plan& plan, const Patience& patience);
  /// Tries many exact writes, once and in order, in as few pushes as the host allows. Each happens if its own
  /// conditions hold; the log shows which did. Returns those that the host rejected. After a failure, those that were
  /// already sent may yet happen.
  std::vector<Rejection> propose(std::vector<std::vector<Edit>> writes, const Patience& patience);

 private:
  void require_writable() const;

  std::unique_ptr<Parts> parts_;
  std::unique_ptr<Background> background_;
};

}  // namespace gitkv
