#include "engine/react/content.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gitkv::react {
namespace {

bool is_worth_reading(const Entry& entry) {
  return entry.kind == Kind::file && entry.value.content_size() <= kDocumentBytesMax;
}

Content flawed(std::string_view cause, bool is_locked = false) {
  return {std::nullopt, fmt::format("left alone: {}", cause), is_locked};
}

}  // namespace

bool is_editors_file(std::string_view key) {
  constexpr std::array kEndings{"~", ".bak", ".swp", ".tmp"};
  return std::ranges::any_of(kEndings, [&](const char* ending) { return key.ends_with(ending); });
}

const Collection* collection_of(const Rules& rules, const Entry& entry) {
  const std::optional<std::string> key = entry.key.space() == Key::Space::record ? entry.key.string() : std::nullopt;
  return key && !is_editors_file(*key) ? rules.collection_of(*key) : nullptr;
}

std::string name_of(const Key& key) { return key.is_sealed() ? key.uuid().text() : key.display(); }

Content read_content(Store& store, const Entry& entry, const Patience& patience) {
  if (!entry.exists()) return {};
  if (!is_worth_reading(entry)) return flawed(entry.kind == Kind::file ? "it is over 16 MiB" : "it is a symbolic link");
  Bytes text;
  try {
    text = store.read(entry, patience);
  } catch (const Error& error) {
    // One value that is locked or has been tampered with must not stop the rest.
    if (error.fault() != Fault::no_key && error.fault() != Fault::damaged) throw;
    return flawed(error.what(), error.fault() == Fault::no_key);
  }
  try {
    JsonValue value = JsonValue::parse(*text, kDocumentDepthMax);
    if (value.type != Type::object) return flawed(fmt::format("it is {}, not a JSON object", type_name(value)));
    return {std::move(value)};
  } catch (const Error& error) {
    return flawed(entry.value.is_encrypted() ? "not valid JSON" : error.what());
  }
}

void read_contents(Store& store, const std::vector<const Entry*>& entries,
                   const std::function<void(const Entry&, Content)>& take, const Patience& patience) {
  // Well within the cache, or the first values would be evicted before they are read.
  constexpr uint64_t kPageBytes = 32 << 20;
  for (auto next = entries.begin(); next != entries.end();) {
    std::vector<Value> page;
    auto end = next;
    for (uint64_t bytes = 0; end != entries.end() && bytes < kPageBytes; ++end) {
      if (is_worth_reading(**end)) bytes += page.emplace_back((*end)->value).size;
    }
    store.prefetch(page, patience);
    for (; next != end; ++next) take(**next, read_content(store, **next, patience));
  }
}

}  // namespace gitkv::react
