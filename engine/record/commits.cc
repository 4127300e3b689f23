#include "engine/record/commits.h"

namespace gitkv {
namespace {

constexpr int64_t kRecordDate = 1735689600;

}  // namespace

ObjectId key_commit(git::ObjectBuilder& objects, std::string_view key_text) {
  return objects.commit(objects.tree({{kKeyFile, objects.blob(key_text)}}), {}, kRecordDate, "");
}

ObjectId value_commit(git::ObjectBuilder& objects, std::string_view key_text, ObjectId value_blob) {
  const ObjectId tree = objects.tree({{kKeyFile, objects.blob(key_text)}, {kValueFile, value_blob}});
  return objects.commit(tree, {}, kRecordDate, "");
}

}  // namespace gitkv
