#pragma once

#include "tests/model/side.h"

namespace model {

/// What an operation may be chosen from.
struct Choices {
  Random& random;
  Speller& speller;
  const Side& model;
  /// The first components of the keys that may be used.
  const std::vector<std::string>& scope;
};

using Occupants = std::initializer_list<Occupant>;

/// Mostly a key that has one of `wanted`, and sometimes one at which the operation must fail.
Path choose_key(Choices choices, Occupants wanted);
/// Such a key, as `Speller::any_name` and `Speller::path_name` spell it.
Name choose_name(Choices choices, Occupants wanted);
Name choose_path(Choices choices, Occupants wanted);

/// The owner keeps every right, so that root and other users get the same results.
mode_t choose_mode(Random& random, bool for_directory);
/// Never `old_size`: filesystems differ on whether truncating to that changes the mtime.
off_t choose_new_size(Random& random, off_t old_size);

}  // namespace model
