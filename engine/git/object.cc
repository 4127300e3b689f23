#include "engine/git/object.h"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/handle.h"
#include "engine/base/text.h"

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

ObjectId hash_object(ObjectType type, std::string_view content) {
  static EVP_MD* const sha1 = EVP_MD_fetch(nullptr, "SHA1", nullptr);
  static constexpr std::array<std::string_view, 4> kTypeNames{"", "commit", "tree", "blob"};
  const std::string header = fmt::format("{} {}{}", kTypeNames.at(static_cast<size_t>(type)), content.size(), '\0');
  const Handle<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  std::array<char, ObjectId::kSize> digest{};
  if (EVP_DigestInit_ex2(context.get(), sha1, nullptr) != 1 ||
      EVP_DigestUpdate(context.get(), header.data(), header.size()) != 1 ||
      EVP_DigestUpdate(context.get(), content.data(), content.size()) != 1 ||
      EVP_DigestFinal_ex(context.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr) != 1) {
    throw Error(Fault::io, "OpenSSL cannot compute SHA-1, which Git needs; check its configuration");
  }
  return *ObjectId::from_bytes({digest.data(), digest.size()});
}

ObjectId ObjectBuilder::tree(std::vector<TreeItem> items) {
  // Git sorts a tree as if its name ended in a slash.
  for (TreeItem& item : items) item.name += item.is_tree ? '/' : '\0';
  std::ranges::sort(items, {}, &TreeItem::name);
  std::string content;
  for (TreeItem& item : items) {
    item.name.back() = '\0';
    content.append(item.is_tree ? "40000 " : "100644 ").append(item.name).append(item.id.bytes());
  }
  return add(ObjectType::tree, content);
}

ObjectId ObjectBuilder::commit(ObjectId tree, const std::vector<ObjectId>& parents, int64_t unix_time,
                               std::string_view message) {
  std::string content = "tree " + tree.hex() + "\n";
  for (const ObjectId& parent : parents) content += "parent " + parent.hex() + "\n";
  content +=
      fmt::format("author {0} {1} +0000\ncommitter {0} {1} +0000\n\n{2}", "gitkv <gitkv@invalid>", unix_time, message);
  return add(ObjectType::commit, content);
}

}  // namespace git
}  // namespace gitkv
