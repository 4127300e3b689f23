#pragma once

#include "engine/store.h"
#include "mount-tools/serve/message.h"
#include "mount-tools/serve/shared_job.h"

namespace gitkv::serve {

/// Whether the value was last given as JSON. A stored `1` doesn't itself say if it is a number or a string.
bool is_marked_as_json(const Entry& entry);
/// What an answer says of a record besides its value.
Headers headers_of(Store& store, const Record& record);

/// Reads and writes a store as requests ask: as fresh, as of when, and on what conditions.
class Records {
 public:
  /// `max_age` is how stale the store's upkeep lets it get.
  Records(Store& store, Duration max_age);

  [[nodiscard]] Store& store() const { return store_; }

  /// JSON with ?json-key, and otherwise a known UUID or a string.
  Key key(const Request& request, std::string_view name);

  /// Catches up with the repository, if Cache-Control asks for that.
  void freshen(const Request& request);
  /// Catches up with the repository, unless that was done within `age` of the request.
  void freshen(const Request& request, Duration age);
  /// The keys as of ?timestamp, or now.
  Catalog catalog(const Request& request);
  /// Throws 404 only if the repository has lately been seen not to have the key.
  Record find(const Request& request, const Key& key);
  Bytes read(const Request& request, const Record& record);

  struct Written {
    /// 200 once it is in the repository; 202 if it is so far only on this machine's disk.
    Code code;
    /// What the write made of the key. Its revision fields are the log's latest for the key.
    Record record;
    /// Whether the stored value is still this write's.
    bool stands;
  };
  Written put(const Request& request, const Key& key, std::string_view value, bool is_json);
  Code remove(const Request& request, const Key& key);

 private:
  using Editor = std::function<Edit(const std::optional<Entry>& current)>;
  /// Only the repository can say that a key is missing.
  void freshen_for_miss(const Request& request);
  /// If it can; or the write would be in conflict with one that had finished before it began.
  void freshen_for_write(const Request& request);
  Code write(const Request& request, const Key& key, const Editor& edit_over);
  void write_exactly(const Request& request, const Key& key, const Editor& edit_over);
  /// Puts what is queued on the disk, and unless ?no-wait, waits for it to reach the repository.
  Code await_publication(const Request& request, const Key& key);

  Store& store_;
  Duration max_age_;
  SharedJob refresh_;
  SharedJob publish_;
};

}  // namespace gitkv::serve
