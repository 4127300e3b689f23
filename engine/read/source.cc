#include "engine/read/source.h"

#include <algorithm>
#include "engine/git/remote.h"

namespace gitkv::read {
namespace {

class GitSource final : public Source {
 public:
  GitSource(git::Remote& remote, sources::Health& its_health) : Source(its_health), remote_(remote) {}

  [[nodiscard]] Batch batch() const override { return {4000, 16 << 20}; }
  [[nodiscard]] bool verifies() const override { return true; }

  void fetch(Errand& errand, const Delivery& deliver, const Patience& patience) override {
    git::Fetch fetch{.bytes_max = 1 << 16};
    for (const Value& value : errand.values) {
      fetch.wants.push_back(value.blob);
      fetch.bytes_max += value.size + value.size / 8 + 128;  // Bytes that don't compress grow a little.
      errand.progress += value.size;                         // A fetch doesn't tell how it is getting on.
    }
    const auto take = [&](const std::vector<ObjectId>& /*wants*/, const git::PackReader& pack) {
      for (const Value& value : errand.values) {
        if (pack.blob_size(value.blob) == value.size) deliver(value, pack.blob(value.blob, value.size));
      }
    };
    // A few that are lost don't hold up the others.
    constexpr size_t kLossesMax = 8;
    size_t losses = 0;
    const auto lose = [&](ObjectId /*blob*/, const Error& error) {
      if (++losses == std::min(kLossesMax, errand.values.size())) throw Error(error);
    };
    git::fetch_apart(remote_, fetch, take, lose, patience);
  }

 private:
  git::Remote& remote_;
};

}  // namespace

std::shared_ptr<Source> git_source(git::Remote& remote, sources::Health& health) {
  return std::make_shared<GitSource>(remote, health);
}

Duration time_to_transfer(uint64_t bytes) {
  constexpr uint64_t kSlowBytesPerMillisecond = 32;
  return std::chrono::milliseconds(bytes / kSlowBytesPerMillisecond);
}

Duration time_allowed(uint64_t bytes) { return std::chrono::seconds(30) + time_to_transfer(bytes); }

}  // namespace gitkv::read
