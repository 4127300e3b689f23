#include "engine/api/attempt.h"

#include <algorithm>

#include "engine/api/edits.h"
#include "engine/api/failures.h"

namespace gitkv {

Attempt::Use& Attempt::use_of(std::string_view name) {
  if (const auto found = uses_.find(name); found != uses_.end()) return found->second;
  const Key key = store_.bind(Key::from_string(name));
  return uses_.emplace(name, Use{key, store_.find_published(key.uuid())}).first->second;
}

std::optional<std::string> Attempt::get(std::string_view name) {
  return with_failures([&] {
    Use& use = use_of(name);
    if (use.written) return *use.written;
    use.was_read = true;
    return use.seen.entry ? *store_.read(*use.seen.entry, patience_) : std::optional<std::string>();
  });
}

void Attempt::put(std::string_view name, std::string_view value) {
  with_failures([&] {
    check_value_size(value.size());
    use_of(name).written.emplace(value);
  });
}

void Attempt::remove(std::string_view name) {
  with_failures([&] { use_of(name).written.emplace(); });
}

bool Attempt::is_consistent() const {
  return std::ranges::all_of(uses_, [&](const auto& named) {
    const Use& use = named.second;
    return !use.was_read || store_.find_published(use.key.uuid()).unchanged == use.seen.unchanged;
  });
}

std::vector<Edit> Attempt::edits() const {
  std::vector<Edit> edits;
  if (std::ranges::none_of(uses_, [](const auto& named) { return named.second.written.has_value(); })) return edits;
  for (const auto& [name, use] : uses_) {
    if (use.written && *use.written) {
      edits.push_back(put_over(use.seen.entry, use.key, **use.written));
    } else {
      edits.push_back({Change(use.key, use.written ? Change::Action::remove : Change::Action::check), std::nullopt});
    }
    if (use.was_read) edits.back().change.condition = use.seen.unchanged;
  }
  return edits;
}

}  // namespace gitkv
