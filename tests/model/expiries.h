#pragma once

#include <array>
#include <map>
#include <optional>

#include "tests/model/calendar.h"
#include "tests/model/posix.h"

namespace model {

constexpr const char* kTtlXattr = "user.gitkv.ttl";
constexpr const char* kExpiresXattr = "user.gitkv.expires";

constexpr size_t kHeldFiles = 3;
using HeldFiles = std::array<std::optional<File>, kHeldFiles>;

struct Expiry {
  /// In a directory it is the default for new records, and zero stands for `never`.
  std::optional<std::chrono::hours> ttl;
  std::optional<Day> last_day;
};

/// The rules of expiry, which a plain directory lacks. It follows the model's inodes, and gives each regular file the
/// `user.gitkv.expires` that a mount should show, so that snapshots compare it.
class Expiries {
 public:
  explicit Expiries(const Calendar& calendar) : calendar_(calendar) {}

  [[nodiscard]] Day today() const { return calendar_.today(); }
  [[nodiscard]] const Expiry& of(const Path& key) const { return nodes_.at(inode_at(key)).expiry; }
  /// Of every record that expires.
  [[nodiscard]] std::map<Path, Day> last_days() const;
  /// A number for each file and symlink, which it keeps when it is renamed.
  [[nodiscard]] std::map<Path, uint64_t> identities() const;
  /// Of files and symlinks, from and to, oldest first.
  [[nodiscard]] const std::vector<std::pair<Path, Path>>& renames() const { return renames_; }
  /// Whether a rename of one over the other would depend on writes that aren't saved yet. That is left unspecified.
  [[nodiscard]] bool is_unclear(const Path& from, const Path& to) const;

  /// A file is saved at an `fsync`, or once none of these descriptors can write to it.
  void watch(const HeldFiles& held) { held_.push_back(&held); }
  void note_write(const Path& key) { note_write(inode_at(key)); }
  void note_write(const File& file);
  void note_fsync(const File& file);

  void set_ttl(const Path& key, std::chrono::hours ttl);
  /// Without a day, it also takes a directory's default away.
  void set_last_day(const Path& key, std::optional<Day> day);

  struct Changes {
    std::vector<Path> created_files;
    std::vector<Path> renamed_away;
  };
  /// Applies the rules to what has been created, renamed, closed or removed. It must follow every change to the model,
  /// since an inode's number is soon used again.
  Changes catch_up();
  /// Removes from the model the records that don't last until `day`, and returns their keys.
  std::vector<Path> remove_expired(Day day);

 private:
  struct Node {
    uint64_t identity;
    Path key;
    std::filesystem::file_type type;
    Expiry expiry;
    bool is_new = true;           ///< It has never been saved.
    bool is_written = true;       ///< Since it was last saved.
    bool has_own_expiry = false;  ///< Given since it was last saved, so that no default applies.
  };

  static ino_t inode_at(const Path& key);
  [[nodiscard]] bool has_writer(ino_t inode) const;
  [[nodiscard]] std::chrono::hours default_ttl(const Path& key) const;
  [[nodiscard]] Expiry restarted(const Expiry& expiry) const;
  void note_write(ino_t inode);
  void save(Node& node);
  static void assign(Node& node, const Expiry& expiry);

  const Calendar& calendar_;
  std::vector<const HeldFiles*> held_;
  std::map<ino_t, Node> nodes_;
  uint64_t last_identity_ = 0;
  std::vector<std::pair<Path, Path>> renames_;
};

}  // namespace model
