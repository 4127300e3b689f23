#pragma once

#include "engine/git/credentials.h"
#include "engine/read/source.h"
#include "engine/sources/endpoints.h"

namespace gitkv::sources {

/// Reads files by commit and path: from raw URLs, a gateway or a CDN.
class FileSource final : public read::Source {
 public:
  /// `credentials` is null for a stranger. GitHub and its gateways take a bearer token, and other hosts git's login.
  FileSource(FileServer server, net::HttpClient& client, git::Credentials* credentials, bool is_github,
             Health& its_health)
      : Source(its_health),
        server_(std::move(server)),
        client_(client),
        credentials_(credentials),
        is_github_(is_github) {}

  [[nodiscard]] bool serves(const Value& value, ObjectId commit) const override;
  [[nodiscard]] bool is_stranger() const override { return server_.role == FileServer::Role::stranger; }
  void fetch(read::Errand& errand, const read::Delivery& deliver, const Patience& patience) override;

  /// Nothing for a 404, which proves nothing. `ref` is a commit's id, or a branch's name.
  std::optional<std::string> file(std::string_view ref, std::string_view path, uint64_t bytes_max,
                                  const Patience& patience);
  /// What its copy of the log's branch points to, if it is a gateway; raw URLs don't tell.
  std::optional<ObjectId> log_commit(const Patience& patience);
  [[nodiscard]] bool is_gateway() const { return server_.role == FileServer::Role::own_gateway; }
  /// After a 404 without a login, which is how a private repository looks: asks git's credential helpers for one.
  bool find_login(const Patience& patience);

 private:
  std::optional<std::string> get(net::Request request, uint64_t bytes_max, const Patience& patience);

  FileServer server_;
  net::HttpClient& client_;
  git::Credentials* credentials_;
  bool is_github_;
  std::atomic<bool> has_sought_login_ = false;
};

}  // namespace gitkv::sources
