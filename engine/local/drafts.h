#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <thread>
#include <unordered_map>

#include <set>
#include "engine/local/journal.h"
#include "engine/local/outbox.h"
#include "engine/local/state_directory.h"

namespace gitkv::local {

/// A long-running process's edits on their way to the outbox. They are in its journal, and so outlive it.
///
/// A draft is *held* while some writer has its file open, and may not be published. Once it is *released*, this process
/// sees it as queued, and a thread moves it to the outbox, in one transaction with all that came at about that time.
class Drafts {
 public:
  Drafts(Database& database, Notes& notes, Index& index, Outbox& outbox, const StateDirectory& directory,
         std::string writer)
      : database_(database),
        notes_(notes),
        index_(index),
        outbox_(outbox),
        directory_(directory),
        writer_(std::move(writer)) {}

  /// Replaces the held draft of that number, or begins one if it is 0. Returns the number.
  uint64_t hold(uint64_t number, const Edit& edit);
  /// Call it outside any transaction.
  void discard(uint64_t number);
  /// Returns what its key then is.
  Entry release(uint64_t number);

  /// As Index::find, with the released drafts.
  std::optional<Record> find(const Uuid& uuid);
  /// The stored bytes of an entry that `find` gave, while only the journal has them.
  std::optional<std::string> read(const Entry& entry);
  bool any_released_beneath(std::string_view path);
  /// Changes with what `find` returns, when the database doesn't.
  [[nodiscard]] uint64_t version() const { return releases_; }

  /// Moves the released drafts to the outbox. Within a transaction it does nothing, so call it before that begins.
  void queue();
  /// Makes the held ones survive a power cut.
  void sync();
  /// Rids the journal of what is no longer needed, which may be plaintext.
  void tidy();
  /// Ends the thread. What it hasn't queued is left to recovery.
  void stop() { thread_ = {}; }
  /// Why some can't be queued, if they can't.
  std::optional<std::string> failure();

  /// Queues all that is in the journals of processes that have died, or stopped their upkeep.
  void recover();
  /// Waits for each process to queue the files that have been closed. False if the patience ran out first.
  bool await_closing(const Patience& patience);

 private:
  struct Draft {
    Journal::Item item;
    Time held_at;
  };
  struct Released {
    Entry entry;
    const Draft* last;
  };

  void queue_as_they_come(const std::stop_token& stop);
  /// Even with nothing to queue, it then says which drafts are held.
  void queue(bool notes_progress);
  /// Tells recovery which of the journal's edits are done with. It needs the mutex.
  [[nodiscard]] std::string progress() const;
  void recover(const std::string& writer);

  Database& database_;
  Notes& notes_;
  Index& index_;
  Outbox& outbox_;
  const StateDirectory& directory_;
  const std::string writer_;

  /// Held while drafts leave the journal. It is taken before the database's locks, and those before `mutex_`.
  std::mutex queueing_;
  std::mutex mutex_;
  std::optional<Journal> journal_;
  bool is_journal_synced_ = false;

  std::map<uint64_t, Draft> held_;
  std::deque<Draft> released_;
  std::unordered_map<Uuid, Released> released_keys_;
  /// Those that have, or had since `released_` was last empty, released keys beneath them.
  std::set<std::string, std::less<>> released_directories_;
  std::atomic<uint64_t> releases_ = 0;
  std::optional<std::string> failure_;
  std::string noted_;
  std::condition_variable_any has_released_;
  std::jthread thread_;
};

}  // namespace gitkv::local
