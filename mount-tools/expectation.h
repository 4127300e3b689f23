#pragma once

#include <optional>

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

/// A put that leaves the attributes of `current` as they are, unless that is a link.
Edit put_over(const std::optional<Entry>& current, const Key& key, std::string_view value);

/// Replaces a small text value, exactly, with what `next` makes of it; nothing stands for an absent or empty one. White
/// space around the text is kept. Prints the new text.
void rewrite_text(Invocation& invocation, const std::function<std::string(std::optional<std::string_view>)>& next);

}  // namespace gitkv::tools
