#include "tests/model/choices.h"

#include <algorithm>

namespace model {

Path choose_key(Choices choices, Occupants wanted) {
  Random& random = choices.random;
  for (int attempts = random.one_in(6) ? 1 : 12;;) {
    Path key = random.pick(choices.scope);
    while (occupant_of(key) == Occupant::directory ? !random.one_in(3) : random.one_in(30))
      key /= random.pick(kComponents);
    if (--attempts == 0 || std::ranges::count(wanted, occupant_of(key)) > 0) return key;
  }
}

Name choose_name(Choices choices, Occupants wanted) {
  return choices.speller.any_name(choose_key(choices, wanted), choices.random);
}

Name choose_path(Choices choices, Occupants wanted) {
  return choices.speller.path_name(choose_key(choices, wanted), choices.random);
}

mode_t choose_mode(Random& random, bool for_directory) { return (for_directory ? 0700 : 0600) | random.below(0200); }

off_t choose_new_size(Random& random, off_t old_size) {
  const auto size = static_cast<off_t>(random.one_in(4) ? 0 : random.size());
  return size == old_size ? size + 1 : size;
}

}  // namespace model
