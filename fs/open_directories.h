#pragma once

#include <functional>
#include <unordered_map>

#include <deque>
#include "fs/open_files.h"

namespace gitkv::fs {

/// Directories from `opendir` to `closedir`. A name that exists throughout a listing appears in it exactly once.
class OpenDirectories {
 public:
  explicit OpenDirectories(Volume& volume) : volume_(volume) {}

  /// Takes the entries of one reply.
  class Reply {
   public:
    Reply() = default;
    Reply(const Reply&) = delete;
    Reply& operator=(const Reply&) = delete;
    virtual ~Reply() = default;

    virtual bool has_room_for(const std::string& name) = 0;
    virtual void add(const std::string& name, const Found& found, uint64_t next_offset) = 0;
  };

  /// Only a directory in the past waits for the network.
  HandleId open(NodeId id, const Patience& patience);
  void read(HandleId id, uint64_t offset, Reply& reply);
  /// Gets ready for the next read, while the caller is busy with the last.
  void read_ahead(HandleId id);
  void release(HandleId id);

 private:
  struct Item {
    std::string name;
    /// Nothing for a directory.
    std::optional<Uuid> uuid;
  };

  struct Listing {
    NodeId directory = 0;
    /// All that has been listed so far, so that offsets keep their meaning.
    std::deque<Item> items;
    std::string cursor;
    /// New files that are still open; the store may get them while the listing runs.
    std::set<Uuid> listed_early;
    /// The records of the last items, good while the store stays at `page_version`.
    std::deque<std::optional<Record>> page;
    uint64_t page_version = 0;
    /// How many items the last reply held, if it was full.
    size_t reply_items = 0;
    /// Under `.history`: all that there is.
    std::vector<Child> versions;
  };

  void restart(Listing& listing, const DirectoryNode& directory);
  bool drop_stale_page(Listing& listing);
  /// Lists some more; false at the end.
  bool extend(Listing& listing, const DirectoryNode& directory);
  [[nodiscard]] View view_of(const DirectoryNode& directory) const;
  /// The name under which the directory lists the record, if it does.
  [[nodiscard]] std::optional<std::string> name_in(const DirectoryNode& directory, const Key& key) const;
  Node* node_for(Listing& listing, size_t index, const DirectoryNode& directory);

  Volume& volume_;
  HandleId last_handle_ = 0;
  std::unordered_map<HandleId, Listing> listings_;
};

}  // namespace gitkv::fs
