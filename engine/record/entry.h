#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "engine/base/time.h"
#include "engine/record/key.h"

namespace gitkv {

/// Hosts refuse objects of 100 MB.
constexpr uint64_t kValueBytesMax = uint64_t{95} << 20;
/// With room for what encryption adds.
constexpr uint64_t kStoredBytesMax = kValueBytesMax + (64 << 10);
/// The names and values of one entry's xattrs, together.
constexpr size_t kXattrBytesMax = 64 << 10;

/// A place in the log. The first revision is 1; 0 is before it.
struct Revision {
  uint64_t number = 0;

  [[nodiscard]] Revision next() const { return {number + 1}; }
  auto operator<=>(const Revision&) const = default;
};

/// Where an entry stands in the log.
struct Place {
  Revision revision;
  uint32_t ordinal = 0;

  auto operator<=>(const Place&) const = default;
};

/// A UTC day, counted from 1970-01-01.
struct ExpiryDay {
  int64_t number = 0;

  static ExpiryDay of(Time time) { return {std::chrono::floor<std::chrono::days>(time).time_since_epoch().count()}; }
  auto operator<=>(const ExpiryDay&) const = default;
};

/// Names a value's stored bytes without holding them.
struct Value {
  /// Throws Fault::too_large past the limit on stored bytes.
  static Value of(std::string_view bytes);

  [[nodiscard]] bool is_encrypted() const { return plain_size.has_value(); }
  [[nodiscard]] bool is_plaintext() const { return blob && !plain_size; }
  /// The size that users see.
  [[nodiscard]] uint64_t content_size() const { return plain_size.value_or(size); }
  bool operator==(const Value& other) const { return blob == other.blob && size == other.size; }

  ObjectId blob;
  uint64_t size = 0;
  /// Set if the bytes are ciphertext.
  std::optional<uint32_t> plain_size;
};

/// Shows that somebody with the password approved of something. A later approval has a higher serial.
struct Signature {
  uint64_t serial = 0;
  std::string tag;

  bool operator==(const Signature&) const = default;
};

/// Throws Fault::too_large if a value can't be that long.
void check_value_size(uint64_t size);

enum class Kind : uint8_t {
  deleted,
  file,
  symlink,
  directory,
  lost_write,   ///< A conflict; the value is the one that lost.
  lost_delete,  ///< A conflict in which a write beat a delete.
};

std::string_view kind_name(Kind kind);
std::optional<Kind> parse_kind(std::string_view name);

using Xattrs = std::map<std::string, std::string, std::less<>>;

/// Those that gitkv computes or acts on.
constexpr std::string_view kOurXattrPrefix = "user.gitkv.";

/// Whether it is the name of one of the user's own xattrs.
bool is_storable_xattr(std::string_view name);
/// Throws Fault::no_space, as filesystems do, if they are too much for one entry.
void check_xattr_size(const Xattrs& xattrs);

/// The version that a user wrote, before the reactor changed or deleted it.
struct Original {
  Revision revision;
  ObjectId blob;

  bool operator==(const Original&) const = default;
};

/// One version of one key: the whole state after a change.
struct Entry {
  explicit Entry(Key entry_key) : key(std::move(entry_key)) {}

  Key key;
  Kind kind = Kind::deleted;
  Revision revision;
  uint32_t ordinal = 0;  ///< Its place in the revision.
  Time published;
  Value value;  ///< Zeros for kinds that have none.
  uint32_t mode = 0;
  Time mtime;
  std::optional<ExpiryDay> expires;  ///< The last day on which it exists.
  /// Starts again at each write of the value. A directory's is the default for new files beneath it.
  std::optional<std::chrono::seconds> ttl;
  /// The latest expiry that the key has had and lost. A tag for that day or before comes from an old clone.
  std::optional<ExpiryDay> retired_day;
  Xattrs xattrs;
  std::optional<Uuid> renamed_from;
  /// Set if the value's last change was an append: every version since this revision is a prefix of it.
  std::optional<Revision> grown_since;
  /// Set if the branch points to a commit made by hand, not to the value commit.
  std::optional<ObjectId> commit;
  bool derived = false;  ///< Written by the reactor.
  /// Set until a user next writes the value.
  std::optional<Original> original;
  /// Its value is to be ciphertext; a directory's new files are. Only an `off` clears it, not even a deletion.
  bool encrypted = false;
  /// Lets it, or a directory's new files, be plaintext in a store that has a password.
  std::optional<Signature> off;
  /// The serial of the last `off` that the key has had and lost.
  uint64_t retired_serial = 0;

  [[nodiscard]] bool exists() const { return kind != Kind::deleted; }
  [[nodiscard]] bool is_present_on(ExpiryDay day) const { return exists() && expires.value_or(day) >= day; }
  [[nodiscard]] bool has_expired_by(ExpiryDay day) const { return exists() && !is_present_on(day); }
  [[nodiscard]] Place place() const { return {revision, ordinal}; }
  [[nodiscard]] bool is_record() const { return kind == Kind::file || kind == Kind::symlink; }

  bool operator==(const Entry&) const = default;
};

}  // namespace gitkv
