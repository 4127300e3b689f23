#include "tests/model/names.h"

#include "tests/model/process.h"

namespace model {
namespace {

std::string json_string(const Path& key) {
  std::string text = "\"";
  for (const char character : key.native()) text += character == '/' ? "\\u002f" : std::string(1, character);
  return text + "\"";
}

}  // namespace

std::string shown(const Name& name) {
  const bool is_uuid = !name.spelling.has_parent_path() && name.spelling != name.key;
  return "'" + name.spelling.string() + "'" + (is_uuid ? " (" + name.key.string() + ")" : "");
}

Occupant occupant_of(const Path& key) {
  const Path path = kModelRoot / key;
  const std::filesystem::file_status status = symlink_status(path);
  if (is_regular_file(status)) return Occupant::file;
  if (is_symlink(status)) return Occupant::symbolic_link;
  if (is_directory(status)) return Occupant::directory;
  return is_directory(path.parent_path()) ? Occupant::vacancy : Occupant::no_parent;
}

std::vector<Path> model_records() {
  std::vector<Path> keys;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kModelRoot)) {
    if (!entry.is_directory()) keys.push_back(entry.path().lexically_relative(kModelRoot));
  }
  return keys;
}

Name Speller::any_name(const Path& key, Random& random) {
  const Occupant occupant = occupant_of(key);
  if (occupant == Occupant::directory || occupant == Occupant::no_parent || random.one_in(2))
    return path_name(key, random);
  const bool has_uuid = occupant != Occupant::vacancy || published_.contains(key);
  return name_in(has_uuid && random.one_in(2) ? View::uuid : View::json, key);
}

Name Speller::path_name(const Path& key, Random& random) {
  return name_in(random.one_in(2) ? View::keys : View::top, key);
}

Name Speller::name_in(View view, const Path& key) {
  if (view == View::keys) return {key, ".keys" / key};
  if (view == View::json) return {key, ".json/" + json_string(key)};
  if (view == View::uuid) return {key, uuid_of(key)};
  return {key, key};
}

void Speller::note_published() {
  for (const Path& key : model_records()) published_.insert(key);
}

const std::string& Speller::uuid_of(const Path& key) {
  std::string& uuid = uuids_[key];
  if (uuid.empty()) {
    uuid = run({"gitkv", "uuid", key});
    uuid.erase(uuid.find('\n'));
  }
  return uuid;
}

}  // namespace model
