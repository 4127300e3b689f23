#include "mount-tools/serve/message.h"

#include <fmt/core.h>
#include <strings.h>

namespace gitkv::serve {

std::optional<std::string> Request::header(std::string_view name) const {
  std::optional<std::string> joined;
  for (const auto& [other, value] : headers) {
    if (other.size() != name.size() || strncasecmp(other.data(), name.data(), name.size()) != 0) continue;
    (joined ? joined->append(", ") : joined.emplace()).append(trim(value));
  }
  return joined;
}

std::optional<std::string> Request::parameter(std::string_view name) const {
  const auto found = parameters.find(name);
  return found != parameters.end() ? found->second : std::optional<std::string>();
}

bool Request::flag(std::string_view name) const {
  const std::string word = lowercase(parameter(name).value_or("false"));
  if (word.empty() || word == "true" || word == "1") return true;
  if (word == "false" || word == "0") return false;
  throw Refusal(Code::bad_request, fmt::format("?{} is true or false, not \"{}\"", name, one_line(word)));
}

void Request::reserve(uint64_t bytes) const {
  // The limit on connections bounds these well enough, and they should never wait for large ones.
  constexpr uint64_t kUncountedBytesMax = 64 << 10;
  if (bytes <= kUncountedBytesMax || patience.await([&] { return memory_.grow_to(bytes); })) return;
  throw Refusal(Code::unavailable, "too many large values are under way; try again");
}

Response Response::json(std::string text, Code code) {
  text += '\n';
  return {code, {{"Content-Type", kJsonType}}, std::make_shared<const std::string>(std::move(text))};
}

std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items;
  while (!list.empty()) {
    if (const std::string_view item = trim(take_until(list, ',')); !item.empty()) items.push_back(item);
  }
  return items;
}

}  // namespace gitkv::serve
