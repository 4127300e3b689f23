#include "mount-tools/serve/answer_cache.h"

#include <utility>

namespace gitkv::serve {
namespace {

constexpr size_t kBytesMax = 32 << 20;
constexpr size_t kAnswerBytesMax = 64 << 10;
/// What the headers and the table take for each answer, roughly.
constexpr size_t kOverheadBytes = 512;

/// Whether its path alone decides the answer.
bool is_plain_read(const Request& request) {
  return request.method == "GET" && request.parameters.empty() && !request.header("Cache-Control") &&
         !request.header("If-Match") && !request.header("If-None-Match");
}

}  // namespace

Response AnswerCache::answer(const Request& request, const std::function<Response()>& make) {
  if (!is_plain_read(request)) return make();
  // Read first, so that an answer is never older than its version.
  const uint64_t version = store_.version();
  if (std::optional<Response> kept = find(request.path, version)) return std::move(*kept);
  Response response = make();
  if (response.may_be_kept) keep(request.path, version, response);
  return response;
}

std::optional<Response> AnswerCache::find(const std::string& path, uint64_t version) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(version_, version) != version) clear();
  const auto found = answers_.find(path);
  return found != answers_.end() ? found->second : std::optional<Response>();
}

void AnswerCache::keep(const std::string& path, uint64_t version, const Response& response) {
  const size_t bytes = path.size() + response.body->size() + kOverheadBytes;
  const std::scoped_lock lock(mutex_);
  if (version != version_ || bytes > kAnswerBytesMax) return;
  if (bytes_ + bytes > kBytesMax) clear();
  if (answers_.try_emplace(path, response).second) bytes_ += bytes;
}

void AnswerCache::clear() {
  answers_ = decltype(answers_)();
  bytes_ = 0;
}

}  // namespace gitkv::serve
