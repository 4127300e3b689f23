#include "engine/read/source.h"

#include "engine/git/remote.h"
#include "engine/local/value_cache.h"

namespace gitkv::read {
namespace {

class CacheSource final : public Source {
 public:
  explicit CacheSource(local::ValueCache& cache) : cache_(cache) {}

  [[nodiscard]] std::string name() const override { return "cache"; }
  [[nodiscard]] bool is_local() const override { return true; }

  void fetch(const std::vector<Value>& wanted, const Delivery& deliver, const Patience& /*patience*/) override {
    for (const Value& value : wanted) {
      if (std::optional<std::string> bytes = cache_.get(value)) deliver(value, std::move(*bytes));
    }
  }

 private:
  local::ValueCache& cache_;
};

class GitSource final : public Source {
 public:
  explicit GitSource(git::Remote& remote) : remote_(remote) {}

  [[nodiscard]] std::string name() const override { return "git"; }

  void fetch(const std::vector<Value>& wanted, const Delivery& deliver, const Patience& patience) override {
    git::Fetch fetch{.bytes_max = 1 << 16};
    for (const Value& value : wanted) {
      fetch.wants.push_back(value.blob);
      fetch.bytes_max += value.size + value.size / 8 + 128;  // Bytes that don't compress grow a little.
    }
    const git::PackReader pack = remote_.fetch(fetch, patience);
    for (const Value& value : wanted) {
      if (pack.blob_size(value.blob) == value.size) deliver(value, pack.blob(value.blob, value.size));
    }
  }

 private:
  git::Remote& remote_;
};

}  // namespace

std::unique_ptr<Source> cache_source(local::ValueCache& cache) { return std::make_unique<CacheSource>(cache); }

std::unique_ptr<Source> git_source(git::Remote& remote) { return std::make_unique<GitSource>(remote); }

}  // namespace gitkv::read
