#pragma once

#include "engine/local/index.h"

namespace gitkv::sources {

/// Where a version's value can be had by URL, and from whom.
struct Whereabouts {
  /// `head` is the one that the index shows, if there is any.
  static Whereabouts of(const Entry& entry, const std::optional<log::Head>& head, local::Index& index);

  /// The value commit. Zeros if no branch points to it: for an old version, or in the packed layout.
  ObjectId commit;
  /// Set if a stranger may keep the value for ever, provided that the store was public in this revision or since.
  std::optional<Revision> lasting_since;
  /// How far the log is known to have got.
  Revision newest;
};

}  // namespace gitkv::sources
