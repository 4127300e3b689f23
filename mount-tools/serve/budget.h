#pragma once

#include <atomic>
#include <cstdint>

namespace gitkv::serve {

/// A bound on something that many requests use at once.
class Budget {
 public:
  explicit Budget(uint64_t total) : total_(total) {}

  [[nodiscard]] uint64_t used() const { return used_; }

  /// A part of a budget, given back on destruction.
  class Share {
   public:
    explicit Share(Budget& budget) : budget_(budget) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { budget_.used_ -= size_; }

    /// False if others hold too much.
    [[nodiscard]] bool grow_to(uint64_t size) {
      if (size <= size_) return true;
      for (uint64_t used = budget_.used_; size - size_ <= budget_.total_ - used;) {
        if (!budget_.used_.compare_exchange_weak(used, used + size - size_)) continue;
        size_ = size;
        return true;
      }
      return false;
    }

   private:
    Budget& budget_;
    uint64_t size_ = 0;
  };

 private:
  uint64_t total_;
  std::atomic<uint64_t> used_ = 0;
};

}  // namespace gitkv::serve
