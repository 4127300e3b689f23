#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/git/credentials.h"
#include "engine/github/repository.h"
#include "engine/read/source.h"

namespace gitkv::sources {

/// Reads blobs by id from GitHub's GraphQL API, many in a query. It needs a token, and has only text.
class GraphqlSource final : public read::Source {
 public:
  GraphqlSource(github::Repository repository, git::HttpAccess& host, Health& its_health)
      : Source(its_health), repository_(std::move(repository)), host_(host) {}

  [[nodiscard]] bool has_token() const { return host_.credentials.current().has_value(); }
  [[nodiscard]] bool serves(const Value& value, ObjectId commit) const override;
  [[nodiscard]] Batch batch() const override { return {100, 1 << 20}; }
  void fetch(read::Errand& errand, const read::Delivery& deliver, const Patience& patience) override;

  /// What the log's branch points to.
  std::optional<ObjectId> log_commit(const Patience& patience);

 private:
  /// These fields of the repository.
  nlohmann::json query(const std::string& fields, uint64_t bytes_max, std::atomic<uint64_t>* progress,
                       const Patience& patience);

  github::Repository repository_;
  git::HttpAccess& host_;
};

/// Reads blobs by id from GitHub's REST API.
std::shared_ptr<read::Source> rest_source(github::Repository repository, git::HttpAccess& host, Health& health);

}  // namespace gitkv::sources
