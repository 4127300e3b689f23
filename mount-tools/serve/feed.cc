#include "mount-tools/serve/feed.h"

#include <algorithm>

namespace gitkv::serve {

using namespace std::chrono_literals;

Revision Feed::tip() {
  const std::scoped_lock lock(tip_mutex_);
  if (const uint64_t version = store_.version(); version != version_) {
    tip_ = store_.status().revision;
    version_ = version;
  }
  return tip_;
}

std::shared_ptr<const Feed::Batch> Feed::next(Revision reached) {
  constexpr Duration kKeptFor = 2s;
  const Revision last = tip();
  if (reached >= last) return nullptr;
  const std::scoped_lock lock(batches_mutex_);
  while (!batches_.empty() && batches_.front()->fetched < now() - kKeptFor) batches_.pop_front();
  for (const std::shared_ptr<const Batch>& batch : batches_) {
    if (reached == batch->after || (!batch->warning && reached > batch->after && reached < batch->through))
      return batch;
  }
  if (now() < failure_stands_until_) throw Error(*failure_);
  try {
    return batches_.emplace_back(fetch(reached, last));
  } catch (const Error& error) {
    if (!is_passing(error)) throw;
    failure_ = error;
    failure_stands_until_ = now() + 1s;
    throw;
  }
}

std::shared_ptr<const Feed::Batch> Feed::fetch(Revision after, Revision tip) {
  Batch batch{.after = after, .through = tip};
  // With no patience, it delivers what has happened so far and returns.
  store_.watch(
      after, [&](const std::vector<Entry>& entries) { batch.entries = entries; },
      [&](const std::string& warning) { batch.warning = warning; }, Patience(0s));
  if (!batch.entries.empty()) batch.through = std::max(tip, batch.entries.back().revision);
  batch.fetched = now();
  return std::make_shared<const Batch>(std::move(batch));
}

}  // namespace gitkv::serve
