#pragma once

#include <cstring>
#include <functional>

#include "engine/git/object.h"

namespace gitkv::git {

/// SHA-1, piece by piece.
class Hasher {
 public:
  Hasher();

  Hasher& add(std::string_view bytes);
  ObjectId finish();

 private:
  alignas(uint64_t) std::array<char, 96> state_;
};

/// For unordered containers.
struct IdHash {
  size_t operator()(const ObjectId& id) const noexcept {
    size_t start = 0;
    std::memcpy(&start, id.bytes().data(), sizeof start);
    return start;
  }
};

}  // namespace gitkv::git
