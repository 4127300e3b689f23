#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace gitkv {

/// Like `produce(consume)`, but `produce` runs on another thread, a few batches ahead. If either throws, both stop and
/// this throws. An item weighs 1 unless `weigh` says otherwise, and a batch about 1,000.
template <typename Item>
void pipeline(const std::function<void(const std::function<void(Item)>&)>& produce,
              const std::function<void(Item&)>& consume, const std::function<size_t(const Item&)>& weigh = {}) {
  constexpr size_t kBatchWeight = 1000;
  struct Abandoned {};
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<Item> handed;
  bool is_over = false;

  const auto hand_over = [&](std::vector<Item>& batch) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return handed.empty() || is_over; });
    if (is_over) throw Abandoned();
    handed.swap(batch);
    changed.notify_all();
  };
  const auto take_over = [&] {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return !handed.empty() || is_over; });
    changed.notify_all();
    return std::exchange(handed, {});
  };
  // Whichever side ends, and however, the other must hear of it.
  const auto until_over = [&](const auto& side) {
    const auto end = [&](void* /*unused*/) {
      const std::scoped_lock lock(mutex);
      is_over = true;
      changed.notify_all();
    };
    const std::unique_ptr<void, decltype(end)> ending(&is_over, end);
    side();
  };

  std::future<void> producer = std::async(std::launch::async, [&] {
    until_over([&] {
      std::vector<Item> batch;
      size_t weight = 0;
      try {
        produce([&](Item item) {
          weight += weigh ? weigh(item) : 1;
          batch.push_back(std::move(item));
          if (weight >= kBatchWeight) hand_over(batch), weight = 0;
        });
      } catch (...) {
        hand_over(batch);  // One of these may fail first.
        throw;
      }
      hand_over(batch);
    });
  });
  until_over([&] {
    for (std::vector<Item> batch = take_over(); !batch.empty(); batch = take_over()) {
      for (Item& item : batch) consume(item);
    }
  });
  producer.get();
}

}  // namespace gitkv
