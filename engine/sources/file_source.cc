#include "engine/sources/file_source.h"

#include "engine/git/transport.h"
#include "engine/log/head.h"
#include "engine/net/rate_limit.h"
#include "engine/record/commits.h"

namespace gitkv::sources {
namespace {

/// jsDelivr's limit, which is the lowest.
constexpr uint64_t kStrangerBytesMax = 20'000'000;

}  // namespace

bool FileSource::serves(const Value& value, ObjectId commit) const {
  return commit && (!is_stranger() || value.size <= kStrangerBytesMax);
}

void FileSource::fetch(read::Errand& errand, const read::Delivery& deliver, const Patience& patience) {
  const Value& value = errand.values.front();
  std::optional<std::string> bytes =
      get({.url = server_.url(errand.commit.hex(), kValueFile), .progress = &errand.progress}, value.size, patience);
  if (bytes) deliver(value, std::move(*bytes));
}

std::optional<std::string> FileSource::file(std::string_view ref, std::string_view path, uint64_t bytes_max,
                                            const Patience& patience) {
  return get({.url = server_.url(ref, path)}, bytes_max, patience);
}

std::optional<ObjectId> FileSource::log_commit(const Patience& patience) {
  std::string_view branch = log::kLogRef;
  const std::string_view first = take_until(branch, '/');
  const std::optional<std::string> text = file(first, branch, 64, patience);
  if (!text) return std::nullopt;
  if (const std::optional<ObjectId> commit = ObjectId::from_hex(trim(*text))) return commit;
  throw Error(Fault::unreachable, health.name() + " answered with no commit id; check GITKV_GATEWAY");
}

bool FileSource::find_login(const Patience& patience) {
  return credentials_ != nullptr && !credentials_->current() && !has_sought_login_.exchange(true) &&
         credentials_->replace(std::nullopt, patience);
}

std::optional<std::string> FileSource::get(net::Request request, uint64_t bytes_max, const Patience& patience) {
  request.silence_max = git::kReadSilenceMax;
  if (const std::optional<net::Login> login = credentials_ != nullptr ? credentials_->current() : std::nullopt) {
    if (is_github_) {
      request.bearer_token = login->password;
    } else {
      request.login = login;
    }
  }
  net::Response response = client_.fetch(request, bytes_max, patience);
  if (response.status == 200) return std::move(response.body);
  if (response.status == 404) return std::nullopt;
  net::check_rate_limit(response, health.name());
  throw Error(Fault::unreachable, health.name() + " failed (" + response.summary() + ")");
}

}  // namespace gitkv::sources
