#include "fs/leases.h"

namespace gitkv::fs {

Duration Leases::grant(View view) {
  // One key has any number of spellings in JSON, which would be several names within one view. And the past
  // changes by erasure, and as a relative time moves on.
  if (view == View::json || view == View::history || now() < withheld_until_) return {};
  last_granted_.at(static_cast<size_t>(view)) = now();
  return kTerm;
}

Instant Leases::visible_at(View view) {
  Instant visible;
  for (size_t other = 0; other < last_granted_.size(); ++other) {
    if (other != static_cast<size_t>(view)) visible = std::max(visible, last_granted_.at(other) + kTermWithMargin);
  }
  if (visible > now()) withheld_until_ = now() + std::chrono::seconds(1);
  return visible;
}

}  // namespace gitkv::fs
