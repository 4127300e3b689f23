#pragma once

#include <optional>
#include <string>

#include "engine/base/text.h"
#include "engine/record/change.h"

namespace gitkv {

/// A key as this machine sees it: its last entry in the log, with this machine's queued writes on top.
struct Record : Entry {
  Record(Entry entry, bool is_queued) : Entry(std::move(entry)), queued(is_queued) {}

  /// If so, the revision fields are those of the last published version.
  bool queued;
};

/// A key as the repository last had it.
struct Published {
  /// Nothing if it is absent or has expired.
  std::optional<Entry> entry;
  /// That it is still so.
  Condition unchanged;
};

/// A name in a directory.
struct Child {
  std::string name;
  /// Nothing for a directory.
  std::optional<Record> record;
};

/// A change, with the bytes that it needs.
struct Edit {
  /// Sets the key's value, and keeps the rest. The edit only points to `bytes`.
  static Edit put(Key key, std::string_view bytes);
  /// Sets the value to bytes that the edit then shares.
  void set_value(const Bytes& bytes);

  struct Content {
    Value value;
    std::string_view bytes;
    /// Set if the edit owns the bytes.
    Bytes owner;
  };

  /// Without a base, it is taken to be based on what this machine sees now.
  Change change;
  /// The whole value that results, as the writer sees it. Not needed for a value that the store already has.
  std::optional<Content> content;
};

}  // namespace gitkv
