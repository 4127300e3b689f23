#pragma once

#include <functional>

#include "engine/base/file.h"
#include "engine/record/record.h"

namespace gitkv::local {

/// A file of edits that one process appends to, for another to read if it dies. One append is one system call, where a
/// transaction is dozens. Not safe for many threads, but for `bytes_of`.
class Journal {
 public:
  /// An edit in the file. Its serial is its place among all the bytes that its process has ever appended.
  struct Item {
    uint64_t serial = 0;
    /// Which draft it is a version of.
    uint64_t number = 0;
    Change change;
    /// The value that comes with it, and where that starts.
    std::optional<Value> content;
    uint64_t content_offset = 0;
    uint64_t size = 0;  ///< Of all of it, in the file.
  };

  /// Empties the file. Serials go on from `serial`.
  Journal(const Path& path, uint64_t serial);
  /// Passes on each whole edit of a file, with its serial and number.
  static void read(const Path& path, const std::function<void(const Item&, const Edit&)>& visit);
  /// The serial that the file's next edit would have; 0 if it is empty.
  static uint64_t end_of(const Path& path);

  Item append(uint64_t number, const Edit& edit);
  [[nodiscard]] std::string bytes_of(const Item& item) const;
  [[nodiscard]] uint64_t end() const { return start_ + size_; }
  [[nodiscard]] uint64_t size() const { return size_; }
  void sync() const { file_.sync(); }
  void clear();

 private:
  File file_;
  uint64_t start_;
  uint64_t size_ = 0;
};

}  // namespace gitkv::local
