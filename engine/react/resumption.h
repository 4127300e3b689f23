#pragma once

#include <map>
#include <vector>

#include "engine/base/file.h"
#include "engine/record/entry.h"

namespace gitkv::react {

/// How far triggers have got.
struct TriggerProgress {
  /// They have run for all changes up to this revision,
  Revision through;
  /// except that for these keys they have only got this far.
  std::map<Uuid, Revision> behind;
  /// For the other keys they have also run for all that had expired by this day.
  ExpiryDay day;

  bool operator==(const TriggerProgress&) const = default;
};

/// Where a reactor resumes. It is kept in the state directory, so it holds only revisions and UUIDs.
struct Resumption {
  /// The start of the log, if there is no such file.
  static Resumption load(const Path& path);
  /// A crash leaves the old file or the new.
  void save(const Path& path) const;

  std::string store_id;
  /// The documents were consistent with this revision, under the rules with this fingerprint.
  Revision repaired;
  std::string rules;
  /// The documents that could then be referred to, sorted. It shows a deletion that the log has since erased.
  std::vector<Uuid> targets;
  TriggerProgress triggers;

  bool operator==(const Resumption&) const = default;
};

}  // namespace gitkv::react
