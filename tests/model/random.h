#pragma once

#include <cstdint>
#include <iterator>
#include <random>
#include <string>

namespace model {

/// One seed gives the same choices with every standard library, which the standard distributions don't promise.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t below(uint64_t bound) { return engine_() % bound; }
  bool one_in(uint64_t odds) { return below(odds) == 0; }
  const auto& pick(const auto& choices) { return choices[below(std::size(choices))]; }
  /// A generator of its own, for another thread.
  Random split() { return Random(engine_()); }

  /// Never zero. Most are small; some cross pages, and a few cross FUSE requests.
  size_t size() { return 1 + below(one_in(100) ? 300'000 : one_in(8) ? 10'000 : 40); }

  /// Any bytes. Long ones repeat, to keep the repository small, with a period that no page size is a multiple of.
  std::string bytes() {
    constexpr size_t kPeriod = 251;
    std::string made(size(), '\0');
    for (size_t at = 0; at < made.size(); ++at) {
      made[at] = at >= kPeriod ? made[at - kPeriod] : one_in(10) ? '\n' : static_cast<char>(engine_());
    }
    return made;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace model
