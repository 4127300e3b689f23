#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gitkv {

/// The SHA-1 that names a Git object.
class ObjectId {
 public:
  static constexpr size_t kSize = 20;

  /// All zeros, which Git reads as "no object".
  ObjectId() = default;
  static std::optional<ObjectId> from_bytes(std::string_view bytes);
  static std::optional<ObjectId> from_hex(std::string_view text);

  [[nodiscard]] std::string_view bytes() const { return {bytes_.data(), kSize}; }
  [[nodiscard]] std::string hex() const;

  explicit operator bool() const { return *this != ObjectId(); }
  bool operator==(const ObjectId&) const = default;
  std::strong_ordering operator<=>(const ObjectId& other) const { return bytes() <=> other.bytes(); }

 private:
  std::array<char, kSize> bytes_{};
};

namespace git {

/// Numbered as in a pack.
enum class ObjectType : uint8_t { commit = 1, tree = 2, blob = 3 };

ObjectId hash_object(ObjectType type, std::string_view content);

struct TreeItem {
  std::string name;
  ObjectId id;
  bool is_tree = false;
};

/// Builds objects and returns their ids. This base only computes the ids; a PackWriter also keeps the objects.
class ObjectBuilder {
 public:
  ObjectBuilder() = default;
  ObjectBuilder(const ObjectBuilder&) = delete;
  ObjectBuilder& operator=(const ObjectBuilder&) = delete;
  virtual ~ObjectBuilder() = default;

  ObjectId blob(std::string_view content) { return add(ObjectType::blob, content); }
  ObjectId tree(std::vector<TreeItem> items);
  /// A commit by `gitkv <gitkv@invalid>`.
  ObjectId commit(ObjectId tree, const std::vector<ObjectId>& parents, int64_t unix_time, std::string_view message);

 private:
  virtual ObjectId add(ObjectType type, std::string_view content) { return hash_object(type, content); }
};

}  // namespace git
}  // namespace gitkv
