#include "engine/record/key.h"

#include <fmt/core.h>

#include <array>
#include <utility>
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/record/canonical_json.h"
#include "engine/record/commits.h"
#include "engine/record/json_value.h"

namespace gitkv {
namespace {

void check_size(size_t size, size_t size_max = kKeyBytesMax) {
  if (size <= size_max) return;
  throw Error(Fault::name_too_long, fmt::format("the key has {} bytes, and the limit is {}", size, kKeyBytesMax));
}

/// Where a conflict's suffix starts. A `!` in JSON is inside a string, so a quote follows it somewhere.
size_t conflict_mark(std::string_view text) {
  const size_t mark = text.find_last_not_of("0123456789.");
  return mark != std::string_view::npos && text[mark] == '!' ? mark : std::string_view::npos;
}

/// One operation asks for the same few again and again: its key's, and those of the directories above that.
Uuid uuid_of(const std::string& text) {
  thread_local std::array<std::pair<std::string, Uuid>, 61> recent;
  auto& [known, uuid] = recent[std::hash<std::string>()(text) % recent.size()];
  if (known != text || !uuid.key_commit) {
    git::ObjectBuilder ids;
    const Uuid computed{key_commit(ids, text)};
    known = text;
    uuid = computed;
  }
  return uuid;
}

}  // namespace

Key::Key(std::string text) : text_(std::move(text)), uuid_(uuid_of(text_)) {}

Key Key::from_string(std::string_view text) {
  check_size(text.size());
  return Key(json_quote(text));
}

Key Key::from_json(std::string_view json) {
  check_size(json.size(), 16 * kKeyBytesMax);  // Room for escapes and indentation.
  Key key(canonical_json(json));
  check_size(key.string().value_or(key.text()).size());
  return key;
}

Key Key::directory(std::string_view path) {
  check_size(path.size());
  if (!path.empty() && !is_path(path)) throw Error(Fault::invalid, one_line(path) + " can't name a directory");
  return Key(json_quote(path) + "/");
}

Key Key::parse(std::string_view text) {
  const auto rebuild = [&] {
    if (const size_t mark = conflict_mark(text); mark != std::string_view::npos) {
      return Key(from_json(text.substr(0, mark)).text() + std::string(text.substr(mark, 32)));
    }
    if (text.ends_with('/')) return directory(from_json(text.substr(0, text.size() - 1)).string().value_or("/"));
    // Most keys are strings without escapes, which need no parser.
    const bool is_plain = text.size() >= 2 && text.starts_with('"') && text.find_first_of("\"\\", 1) == text.size() - 1;
    return is_plain ? from_string(text.substr(1, text.size() - 2)) : from_json(text);
  };
  Key key = rebuild();
  if (key.text() != text) throw Error(Fault::invalid, "the key " + one_line(text) + " is not in canonical form");
  return key;
}

template <typename Rewrite>
Key Key::derived(const Rewrite& rewrite) const {
  const Key stored(rewrite(stored_text()));
  return seal_ ? stored.with_name_box(seal_->name_box).revealed(rewrite(text_)) : stored;
}

Key Key::conflict(uint64_t revision, uint32_t ordinal) const {
  return derived([&](const std::string& text) { return fmt::format("{}!{}.{}", text, revision, ordinal); });
}

Key Key::contested() const {
  if (space() != Space::conflict) return *this;
  return derived([](const std::string& text) { return text.substr(0, conflict_mark(text)); });
}

Key Key::with_name_box(std::string name_box) const {
  Key key = *this;
  key.seal_ = std::make_shared<const Seal>(Seal{stored_text(), std::move(name_box)});
  return key;
}

Key Key::revealed(std::string true_text) const {
  Key key = *this;
  key.text_ = std::move(true_text);
  return key;
}

Key::Space Key::space() const {
  if (text_.ends_with('/')) return Space::directory;
  return conflict_mark(text_) == std::string::npos ? Space::record : Space::conflict;
}

std::optional<std::string> Key::string() const {
  if (!text_.starts_with('"') || space() == Space::conflict) return std::nullopt;
  return json_unquote(std::string_view(text_).substr(0, text_.rfind('"') + 1));
}

std::string Key::display() const {
  if (is_opaque()) return uuid_.text();

  return printable(string().value_or(text_)) + (space() == Space::directory ? "/" : "");
}

std::vector<Key> directories_above(const Key& key) {
  static const Key top = Key::directory("");
  std::vector<Key> directories;
  if (const std::string path = key.string().value_or(""); is_path(path)) {
    for (std::string_view rest = parent_path(path); !rest.empty(); rest = parent_path(rest))
      directories.push_back(Key::directory(rest));
  }
  directories.push_back(top);
  return directories;
}

bool is_path(std::string_view text) {
  if (text.empty() || text.ends_with('/') || contains(text, {"\0", 1})) return false;
  while (!text.empty()) {
    const std::string_view name = take_until(text, '/');
    if (name.empty() || name == "." || name == ".." || name.size() > kNameBytesMax) return false;
  }
  return true;
}

std::string_view parent_path(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : path.substr(0, slash);
}

std::string_view last_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view name_beneath(std::string_view directory, std::string_view path) {
  path.remove_prefix(directory.empty() ? 0 : std::min(path.size(), directory.size() + 1));
  return take_until(path, '/');
}

std::string join_path(std::string_view directory, std::string_view name) {
  return directory.empty() ? std::string(name) : std::string(directory).append("/").append(name);
}

}  // namespace gitkv
