#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/record/entry.h"

namespace gitkv {

/// What the writer saw when it made a change. If the value has moved on since, the change is in conflict.
struct Base {
  static Base of(const std::optional<Entry>& seen);

  Revision revision;
  ObjectId blob;  ///< Zeros if the key was absent.
  /// If the key has gone meanwhile and the change brings it back, it still expires.
  std::optional<ExpiryDay> expires;
  std::optional<std::chrono::seconds> ttl;

  bool operator==(const Base&) const = default;
};

/// What must hold at the repository for an exact write to happen.
struct Condition {
  static Condition absent() { return {}; }
  /// That the key stays as in `seen`.
  static Condition unchanged(const std::optional<Entry>& seen);

  [[nodiscard]] bool holds(const std::optional<Entry>& current, ExpiryDay today) const {
    return revision ? *this == unchanged(current) : !current || !current->is_present_on(today);
  }
  bool operator==(const Condition&) const = default;

  /// The revision of the key's last change; nothing if it must be absent.
  std::optional<Revision> revision;
};

/// What a write does to one key. It names only what it changes, so that a chmod on one machine and a write on another
/// both land.
struct Change {
  enum class Action : uint8_t {
    update,   ///< Keeps what isn't named. On an absent key it does nothing, unless it brings a value or an append.
    replace,  ///< Starts afresh.
    remove,
    check,  ///< Only carries a condition.
  };

  explicit Change(Key change_key, Action change_action = Action::update)
      : key(std::move(change_key)), action(change_action) {}
  /// Makes `key` just like `entry`.
  static Change copy_of(const Entry& entry, Key key);

  Key key;
  Action action;
  std::optional<Base> base;
  std::optional<Condition> condition;

  std::optional<Kind> kind;
  std::optional<Value> value;
  /// Added at the end of whatever the value is by then, after `value`.
  std::optional<std::string> append;
  std::optional<uint32_t> mode;
  std::optional<Time> mtime;
  std::optional<std::optional<ExpiryDay>> expires;
  std::optional<std::optional<std::chrono::seconds>> ttl;
  /// Nothing removes an xattr.
  std::map<std::string, std::optional<std::string>> xattrs;
  std::optional<Uuid> renamed_from;
  std::optional<ObjectId> commit;
  bool derived = false;

  /// Asks for encryption, or for none. Without it a key keeps what it has, and a new one takes its directory's default.
  /// In the outbox, false says that the writer knowingly decrypts the key.
  std::optional<bool> encrypt;
  std::optional<Signature> off;
  /// The writer asked for no plaintext, but took it from the key or its directory, which may have changed since.
  bool inherits_off = false;
  /// No `off` up to this serial is to hold again, even one that the log has forgotten.
  uint64_t retired_serial = 0;
  /// Ciphertext can't be appended to. This says that the plaintext is the base's up to here, and then an append.
  std::optional<uint32_t> grown_from;
  /// The key's plaintext versions are to be erased.
  bool erases_plaintext = false;
  /// The value that `renamed_from` had, if the rename encrypts it anew. Once that is erased, the rename is void.
  std::optional<Value> made_from;

  [[nodiscard]] bool writes_value() const { return value || append; }
  [[nodiscard]] bool writes_plaintext() const { return append || (value && !value->is_encrypted()); }
  bool operator==(const Change&) const = default;
};

/// One change with the effect of `earlier` and then `later`, both on one key and neither with a condition.
Change merge(Change earlier, Change later);

/// The state of a key after `change` at `time`, with the revision fields of `before`. If the change appends, `appended`
/// is the value that results.
Entry changed(const std::optional<Entry>& before, const Change& change, Time time,
              const std::optional<Value>& appended = {});

/// Names a write for ever, so that it is applied once however often it is sent.
struct WriteId {
  /// Random, and new in each process that writes: a copy of a state directory can't reuse a sequence number.
  std::string writer;
  uint64_t sequence = 0;

  auto operator<=>(const WriteId&) const = default;
};

/// Changes that happen together, in one revision, and only if all their conditions hold.
struct Write {
  WriteId id;
  std::vector<Change> changes;
  /// Set by a publisher that must turn a relayed write down. The write then has no changes, and gets only a receipt.
  std::optional<std::string> rejection;
};

}  // namespace gitkv
