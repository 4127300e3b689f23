#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <memory>
#include <vector>
#include "engine/record/uuid.h"

namespace gitkv {

constexpr size_t kKeyBytesMax = 4096;
/// The longest name in a path.
constexpr size_t kNameBytesMax = 255;

/// What an entry of the log is about. A record's key is any JSON value. Directories and conflicts are entries too,
/// under keys that no record can have, because a suffix makes their text something other than JSON.
class Key {
 public:
  enum class Space { record, directory, conflict };

  /// These throw Fault::bad_encoding, Fault::name_too_long or Fault::invalid for what can't be a key.
  static Key from_string(std::string_view text);
  static Key from_json(std::string_view json);
  /// `path` is empty for the top directory.
  static Key directory(std::string_view path);
  /// The inverse of `text`.
  static Key parse(std::string_view text);
  /// Puts a key together again from our own storage, unchecked.
  static Key restore(std::string text, Uuid uuid) { return {std::move(text), uuid}; }

  /// The key of the loser of a conflict on this record, in the `ordinal`th entry of revision `revision`.
  [[nodiscard]] Key conflict(uint64_t revision, uint32_t ordinal) const;
  /// For a conflict, the record that it was about; otherwise this key.
  [[nodiscard]] Key contested() const;

  /// Canonical JSON, followed by `/` for a directory and by `!REVISION.ORDINAL` for a conflict.
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const Uuid& uuid() const { return uuid_; }
  [[nodiscard]] Space space() const;
  /// A string key's string, or a directory's path.
  [[nodiscard]] std::optional<std::string> string() const;
  /// For people: a string as it is, anything else as JSON. Printable.
  [[nodiscard]] std::string display() const;

  // In a sealed store, the repository has a keyed hash in place of the text, and the text encrypted beside it.

  /// This key as it comes from the repository, with its true text in `name_box`.
  [[nodiscard]] Key with_name_box(std::string name_box) const;
  /// This sealed key, showing `true_text`.
  [[nodiscard]] Key revealed(std::string true_text) const;
  /// What `key.json` holds, and the UUID comes from.
  [[nodiscard]] const std::string& stored_text() const { return seal_ ? seal_->stored_text : text_; }
  [[nodiscard]] std::string_view name_box() const { return seal_ ? seal_->name_box : std::string_view(); }
  [[nodiscard]] bool is_sealed() const { return seal_ != nullptr; }
  /// Whether its text is still the hash.
  [[nodiscard]] bool is_opaque() const { return seal_ && seal_->stored_text == text_; }

  bool operator==(const Key& other) const { return uuid_ == other.uuid_; }

 private:
  struct Seal {
    std::string stored_text;
    std::string name_box;
  };

  explicit Key(std::string text);
  /// The key whose text, and stored text, is what `rewrite` makes of this one's.
  template <typename Rewrite>
  Key derived(const Rewrite& rewrite) const;
  Key(std::string text, Uuid uuid) : text_(std::move(text)), uuid_(uuid) {}

  std::string text_;
  Uuid uuid_;
  std::shared_ptr<const Seal> seal_;
};

/// Whether `text` can be a relative path: no name in it is empty, `.`, `..` or too long, or holds a NUL.
bool is_path(std::string_view text);
/// `a/b` for `a/b/c`; empty for `a`.
std::string_view parent_path(std::string_view path);
std::string_view last_name(std::string_view path);
/// `b` for the directory `a` and the path `a/b/c`.
std::string_view name_beneath(std::string_view directory, std::string_view path);
std::string join_path(std::string_view directory, std::string_view name);
/// The directories whose defaults a record takes, nearest first. The top is the only one for a key that is no path.
std::vector<Key> directories_above(const Key& key);

}  // namespace gitkv
