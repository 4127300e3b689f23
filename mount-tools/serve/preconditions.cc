#include "mount-tools/serve/preconditions.h"

#include <algorithm>

namespace gitkv::serve {
namespace {

enum class Comparison { strong, weak };

/// A tag without its quotes counts too, since shells eat them.
bool lists(std::string_view tags, const Entry& entry, Comparison comparison) {
  return std::ranges::any_of(items_of(tags), [&](std::string_view tag) {
    if (comparison == Comparison::weak && tag.starts_with("W/")) tag.remove_prefix(2);
    return tag == "*" || tag == etag_of(entry) || tag == entry.value.blob.hex();
  });
}

Refusal failed(const std::string& why, const std::optional<Entry>& current) {
  return {Code::precondition_failed, "condition failed: " + why,
          current ? Headers{{"ETag", etag_of(*current)}} : Headers()};
}

}  // namespace

std::string etag_of(const Entry& entry) { return '"' + entry.value.blob.hex() + '"'; }

Preconditions::Preconditions(const Request& request)
    : match_(request.header("If-Match")), none_match_(request.header("If-None-Match")) {}

void Preconditions::require(const std::optional<Entry>& current) const {
  require_match(current);
  if (none_match_ && current && lists(*none_match_, *current, Comparison::weak))
    throw failed("the key exists", current);
}

bool Preconditions::is_not_modified(const Entry& current) const {
  require_match(current);
  return none_match_ && lists(*none_match_, current, Comparison::weak);
}

void Preconditions::require_match(const std::optional<Entry>& current) const {
  if (!match_ || (current && lists(*match_, *current, Comparison::strong))) return;
  throw failed(current ? "the key has another value" : "the key does not exist", current);
}

}  // namespace gitkv::serve
