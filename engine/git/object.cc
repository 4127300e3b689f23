#include "engine/git/object.h"

// OpenSSL's newer calls take longer to set up than a key takes to hash, and 2 ms more the first time.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <algorithm>
#include <charconv>

#include "engine/base/buffer.h"
#include "engine/base/text.h"
#include "engine/git/object_hash.h"

namespace gitkv {

std::optional<ObjectId> ObjectId::from_bytes(std::string_view bytes) {
  if (bytes.size() != kSize) return std::nullopt;
  ObjectId id;
  bytes.copy(id.bytes_.data(), kSize);
  return id;
}

std::optional<ObjectId> ObjectId::from_hex(std::string_view text) {
  return from_bytes(gitkv::from_hex(text).value_or(""));
}

std::string ObjectId::hex() const { return to_hex(bytes()); }

namespace git {

Hasher::Hasher() {
  static_assert(sizeof(SHA_CTX) <= sizeof state_);
  SHA1_Init(reinterpret_cast<SHA_CTX*>(state_.data()));
}

Hasher& Hasher::add(std::string_view bytes) {
  SHA1_Update(reinterpret_cast<SHA_CTX*>(state_.data()), bytes.data(), bytes.size());
  return *this;
}

ObjectId Hasher::finish() {
  std::array<char, ObjectId::kSize> digest{};
  SHA1_Final(reinterpret_cast<unsigned char*>(digest.data()), reinterpret_cast<SHA_CTX*>(state_.data()));
  return *ObjectId::from_bytes({digest.data(), digest.size()});
}

ObjectId hash_object(ObjectType type, std::string_view content) {
  // A fetched pack may also hold tags.
  static constexpr std::array<std::string_view, 5> kTypeNames{"", "commit ", "tree ", "blob ", "tag "};
  std::array<char, 32> header{};
  char* const size = std::ranges::copy(kTypeNames.at(static_cast<size_t>(type)), header.begin()).out;
  char* const terminator = std::to_chars(size, &header.back(), content.size()).ptr;
  return Hasher().add({header.data(), terminator + 1}).add(content).finish();
}

ObjectId ObjectBuilder::tree(std::vector<TreeItem> items) {
  // Git sorts a tree as if its name ended in a slash.
  for (TreeItem& item : items) item.name += item.is_tree ? '/' : '\0';
  std::ranges::sort(items, {}, &TreeItem::name);
  constexpr size_t kUsualItemSize = 40;
  std::string content = with_room(items.size() * kUsualItemSize);
  for (TreeItem& item : items) {
    item.name.back() = '\0';
    content.append(item.is_tree ? "40000 " : "100644 ").append(item.name).append(item.id.bytes());
  }
  return add(ObjectType::tree, content);
}

ObjectId ObjectBuilder::commit(ObjectId tree, const std::vector<ObjectId>& parents, int64_t unix_time,
                               std::string_view message) {
  constexpr size_t kUsualSize = 256;
  std::string content = with_room(kUsualSize);
  content.append("tree ").append(tree.hex());
  for (const ObjectId& parent : parents) content.append("\nparent ").append(parent.hex());
  const std::string time = std::to_string(unix_time);
  for (const std::string_view role : {"\nauthor", "\ncommitter"}) {
    content.append(role).append(" gitkv <gitkv@invalid> ").append(time).append(" +0000");
  }
  content.append("\n\n").append(message);
  return add(ObjectType::commit, content);
}

}  // namespace git
}  // namespace gitkv
