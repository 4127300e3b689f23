#pragma once

#include <map>
#include <set>

#include "tests/model/posix.h"
#include "tests/model/random.h"

namespace model {

/// The plain directory that the mounts are held to. A key is a path in it.
inline const Path kModelRoot = "plain";

/// What keys are made of. They sort on both sides of "a/", which a listing of sorted keys could trip over.
inline const std::vector<std::string> kComponents{"a", "a.b", "a0", "é f"};

enum class View : uint8_t { keys, top, json, uuid };

/// A key, and one of the ways to reach it from the top of a mount.
struct Name {
  Path key;
  Path spelling;
};
/// For the journal: the spelling, and the key too if that is a UUID.
std::string shown(const Name& name);

/// What the model has at a key.
enum class Occupant : uint8_t {
  file,
  symbolic_link,
  directory,
  vacancy,  ///< Nothing, in a directory that exists.
  no_parent,
};
Occupant occupant_of(const Path& key);

/// The keys of the files and symlinks in the model.
std::vector<Path> model_records();

/// Spells keys in every way that should behave as the plain path does.
class Speller {
 public:
  /// In any view that has the key. Only paths have directories, and a UUID must be one that the store knows.
  Name any_name(const Path& key, Random& random);
  /// As a path, in one of the two views that have those.
  Name path_name(const Path& key, Random& random);
  Name name_in(View view, const Path& key);

  /// Notes that the model's records are in the repository, so that their UUIDs outlast them.
  void note_published();
  /// The store no longer knows this key's UUID.
  void note_erased(const Path& key) { published_.erase(key); }

 private:
  const std::string& uuid_of(const Path& key);

  std::map<Path, std::string> uuids_;
  std::set<Path> published_;
};

}  // namespace model
