#pragma once

#include <map>

#include "engine/relay/receiver.h"
#include "engine/relay/redis.h"

namespace gitkv::relay {

/// The name of a store's stream of batches, and of the topic on which they are announced.
inline std::string stream_name(std::string_view store) { return "gitkv:" + std::string(store) + ":batches"; }

/// A longer batch goes in several entries. Upstash takes 10 MB a request, and answers with many entries at once.
constexpr size_t kEntryBytesMax = 256 << 10;

/// Adds the batch to the store's stream, and announces it.
void add_to_stream(Redis& redis, std::string_view store, std::string_view batch, const Patience& patience);

/// Passes a stream's batches to a receiver, and deletes each once that is done with it. It keeps no place in Redis: a
/// new reader starts from the first entry, and several at once do no harm.
class StreamReader {
 public:
  StreamReader(const RedisAddress& address, std::string_view store, Receiver& receiver);

  /// Reads until the patience is exhausted. It waits out the failures that may pass.
  void run(const Patience& patience);

 private:
  using EntryIds = std::vector<std::string>;

  /// A long batch, while some of its parts are missing.
  struct Assembly {
    std::string text;
    EntryIds entries;
    Instant last_grown;
  };

  void step(const Patience& patience);
  /// Returns whether it reached the end of the stream.
  bool read(const Patience& patience);
  void take(const std::string& id, const std::vector<Reply>& fields);
  void submit(std::string_view batch, EntryIds entries);
  void delete_finished(const Patience& patience);

  std::string name_;
  Receiver& receiver_;
  Redis redis_;
  Subscription announcements_;

  /// The last entry that was taken.
  std::optional<std::string> cursor_;
  Instant next_read_;
  std::map<std::string, Assembly> assemblies_;
  std::vector<std::pair<std::shared_ptr<const Parcel>, EntryIds>> submitted_;
  EntryIds finished_;
};

}  // namespace gitkv::relay
