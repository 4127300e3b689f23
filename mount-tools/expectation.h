#pragma once

#include <optional>

#include "engine/api/edits.h"
#include "mount-tools/invocation.h"

namespace gitkv::tools {

/// What a user requires of a key before a write. All that is set must hold.
struct Expectation {
  /// `others`, and the --if options.
  static std::vector<Option> options(std::vector<Option> others);
  /// Nothing if none of those was given.
  static std::optional<Expectation> from(const CommandLine& line);

  /// Throws NotSo, saying why, unless the key's published state meets it. Returns the condition that keeps it so.
  Condition require(Store& store, const Published& published, const Key& key) const;

  std::optional<bool> present;
  std::optional<std::string> value;
  /// 0 is the revision of an absent key.
  std::optional<Revision> revision;
};

/// As Client::rewrite_text, on the key in the first argument. Prints the new text.
void rewrite_text(Invocation& invocation, const Client::Rewrite& next);

}  // namespace gitkv::tools
